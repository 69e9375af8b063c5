#include <fmt/format.h>
#include <unistd.h>

#include <iostream>
#include <list>

#include "policies/model/volumes.h"
#include "policies/trash/forecast.h"
#include "server/cli/commands.h"
#include "server/cli/common.h"
#include "server/cli/flag_values.h"
#include "server/tools/trash/purge.h"
#include "server/tools/trash/restore.h"

namespace ownerguard {
namespace {

std::string totalOf(const std::vector<Trashed>& volumes) {
  double bytes = 0;
  std::ranges::for_each(volumes, [&](const Trashed& one) { bytes += one.isBound ? 0 : one.bytes; });
  return fmt::format("{} ({})", counted(std::ranges::count(volumes, false, &Trashed::isBound), "volume"),
                     describeSize(bytes));
}

void confirm(const TrashFlags& flags, const std::string& question) {
  if (flags.yes) {
    return;
  }
  if (isatty(STDIN_FILENO) == 0) {
    throw InputError(question + " Nothing was changed: add --yes");
  }
  std::cout << question << " [y/N] " << std::flush;
  if (std::string answer; !std::getline(std::cin, answer) || !matchesAny({"y", "yes"}, lowerCase(answer))) {
    throw InputError("nothing was changed");
  }
}

void checkChoice(const TrashFlags& flags) {
  requireName("--namespace", flags.cluster.ns, isDnsLabel(flags.cluster.ns));
  if (flags.names.empty() == !flags.all) {
    throw InputError("give either claims' names, pv/VOLUME or --all");
  }
  std::ranges::for_each(flags.names, TrashArgument::parse);
}

std::vector<Selection> choose(const TrashFlags& flags, LiveCluster& cluster) {
  const std::string ns = namespaceFor(flags.cluster, &cluster);
  const bool namesVolume =
      std::ranges::any_of(flags.names, [](const std::string& name) { return TrashArgument::parse(name).isVolume; });
  return selectFromTrash(listTrash(cluster, namesVolume ? "" : ns), flags.names, ns, !flags.cluster.ns.empty());
}

// The namespace is empty where none is given.
ClaimName parseDestination(const std::string& text) {
  const std::size_t slash = text.find('/');
  ClaimName name{slash == std::string::npos ? "" : text.substr(0, slash), text.substr(slash + 1)};
  if (!isObjectName(name.name) || (slash != std::string::npos && !isDnsLabel(name.ns))) {
    throw InputError("--to: " + inQuotes(text) + " is not NAME or NAMESPACE/NAME");
  }
  return name;
}

// One volume's trouble does not stop the others. Returns whether there was none.
template <typename Work>
bool attempt(const std::string& prefix, Work work) {
  try {
    work();
    std::cout.flush();
    return true;
  } catch (const InputError& error) {
    std::cerr << "ownerguard: " << prefix << withControlsEscaped(error.what()) << '\n';
    return false;
  }
}

}  // namespace

int showTrash(const TrashFlags& flags) {
  requireName("--namespace", flags.cluster.ns, isDnsLabel(flags.cluster.ns));
  LiveCluster cluster(loadAccess(flags.cluster));
  const std::vector<Trashed> volumes = listTrash(cluster, flags.cluster.ns);
  if (flags.output == "json") {
    printTrashJson(std::cout, volumes);
  } else {
    printTrash(std::cout, volumes);
    std::cout << totalOf(volumes) << " in the trash.\n";
  }
  for (const Trashed& one : volumes) {
    if (one.isBound) {
      printWarning(
          fmt::format("the volume {0} is bound to {1}, but still has the trash's label. `ownerguard trash "
                      "restore pv/{0}` gives it its reclaim policy back",
                      one.name, ClaimName{one.namedNs, one.namedClaim}.text()));
    }
  }
  if (Evidence evidence(cluster); findGate(evidence).presence == Presence::absent) {
    printWarning("the trash is off in this cluster: a deleted claim's disk is erased at once");
  }
  return 0;
}

int restoreFromTrash(const TrashFlags& flags) {
  checkChoice(flags);
  if (!flags.to.empty() && flags.names.size() != 1) {
    throw InputError("--to: names one claim, so restore one at a time");
  }
  const auto to = flags.to.empty() ? std::nullopt : std::optional(parseDestination(flags.to));
  LiveCluster cluster(loadAccess(flags.cluster));
  std::vector<Selection> selections = choose(flags, cluster);
  if (selections.empty()) {
    throw InputError("the trash has no volume of the namespace " + namespaceFor(flags.cluster, &cluster));
  }

  bool isAllWell = true;
  std::list<Restoration> restorations;
  std::set<std::string> chosen;
  std::vector<std::string> inTheWay;
  for (std::size_t index = 0; index < selections.size(); ++index) {
    Selection& selection = selections[index];
    const ClaimName claim = to ? ClaimName{to->ns.empty() ? selection.claim.ns : to->ns, to->name} : selection.claim;
    const bool isByVolume = !flags.all && TrashArgument::parse(flags.names[index]).isVolume;
    isAllWell &= attempt("", [&] {
      if (!isByVolume && resumeRestoring(cluster, selection, claim)) {
        std::cout << "The claim " << claim.text() << " has been restored already.\n";
        return;
      }
      if (!chosen.insert(selection.only().name).second) {
        return;
      }
      Restoration restoration(cluster, selection.only().name, claim, std::cout);
      const std::string doomed = restoration.check();
      if (!doomed.empty() && !flags.replace) {
        throw InputError(
            fmt::format("a claim {} has been made since. --replace deletes {}, and that claim's volume goes to "
                        "the trash. Or restore under another name, with --to",
                        claim.text(), doomed));
      }
      inTheWay.insert(inTheWay.end(), doomed.empty() ? 0 : 1, doomed);
      restorations.push_back(std::move(restoration));
    });
  }
  if (!inTheWay.empty()) {
    confirm(flags, "Delete " + join(inTheWay, ", and ") + '?');
  }
  for (Restoration& restoration : restorations) {
    isAllWell &= attempt("", [&] { restoration.run(flags.replace && (flags.yes || !inTheWay.empty())); });
  }
  return isAllWell ? 0 : 2;
}

int purgeTrash(const TrashFlags& flags) {
  checkChoice(flags);
  LiveCluster cluster(loadAccess(flags.cluster));
  std::vector<Trashed> volumes;
  for (Selection& selection : choose(flags, cluster)) {
    std::erase_if(selection.volumes, std::mem_fn(&Trashed::isBound));
    for (const Trashed& one : flags.all ? selection.volumes : std::vector{selection.only()}) {
      volumes.push_back(one);
    }
  }
  if (volumes.empty()) {
    std::cout << "The trash has no volume of the namespace " << namespaceFor(flags.cluster, &cluster) << ".\n";
    return 0;
  }
  printTrash(std::cout, volumes);
  confirm(flags, "Erase " + totalOf(volumes) + " for good?");
  bool isAllWell = true;
  for (const Trashed& one : volumes) {
    isAllWell &= attempt("the volume " + one.name + " is not purged: ", [&] {
      purgeVolume(cluster, one.name);
      std::cout << "Kubernetes is erasing the volume " << one.name << ".\n";
    });
  }
  return isAllWell ? 0 : 2;
}

}  // namespace ownerguard
