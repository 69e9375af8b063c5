#include "server/tools/impact/exposure.h"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "server/cli/commands.h"
#include "server/cli/common.h"
#include "server/input/inventory.h"
#include "server/input/object_name.h"

namespace ownerguard {

int exposure(const ExposureFlags& flags, const SettingsFlags& settings) {
  const Setup setup(settings, flags.cluster, flags.dumps.empty());
  const auto& rulebook = setup.rulebook;
  const auto& cluster = setup.cluster;
  Inventory dumped(Inventory::Coverage::seenKinds);
  for (const std::string& dump : flags.dumps) {
    readDump(dump, [&](const Manifest& manifest) { dumped.add(manifest, true); });
  }

  ExposureFinder finder(*rulebook, cluster ? static_cast<Lookup&>(*cluster) : dumped);
  std::vector<Exposure> exposures;
  if (flags.target.empty()) {
    exposures = finder.ofAll(flags.cluster.ns, flags.onlyHeld);
  } else {
    const ObjectName target = ObjectName::parse(flags.target);
    std::vector<Unchecked> unserved;
    const KnownKind kind =
        cluster ? target.chooseKind(cluster->resources(unserved)) : target.chooseKind(dumped.kinds().all());
    const std::string ns = namespaceFor(flags.cluster, cluster.get());
    const auto found = finder.of(kind.name, kind.namespaced ? ns : "", target.name);
    if (!found) {
      printUnchecked(std::cerr, finder.unchecked());
      target.failAsMissing(kind, ns);
    }
    exposures.push_back(*found);
  }

  const auto held = std::ranges::count(exposures, true, &Exposure::isHeld);
  if (flags.output == "json") {
    printJson(std::cout, exposures, finder.unchecked());
  } else {
    printText(std::cout, exposures);
    printUnchecked(std::cout, finder.unchecked());
    const auto unprotected =
        std::ranges::count_if(exposures, [](const Exposure& one) { return one.protectedBy.empty(); });
    std::cout << fmt::format("{}: {} not protected, {} held.\n", counted(exposures.size(), "object"), unprotected,
                             held);
  }
  const auto& objects = setup.configuration.objects;
  const bool lacksPolicies = cluster && (!objects || !objects->skipped().empty());
  // Many clusters have an aggregated API that is down, so a kind that merely might have a labelled object is no reason.
  if (flags.onlyHeld && held == 0 &&
      (lacksPolicies ||
       std::ranges::count(finder.unchecked(), kSomeKind, &Unchecked::what) < std::ssize(finder.unchecked()))) {
    throw InputError("something may be held, as not all could be read");
  }
  return exitCodeAfter(cluster.get(), flags.onlyHeld && held > 0 ? 1 : 0);
}

}  // namespace ownerguard
