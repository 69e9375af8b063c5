#include "server/offline/policy_warnings.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "policies/dead_rules.h"
#include "server/offline/inventory.h"
#include "server/registration/backstop.h"

namespace ownerguard {
namespace {

template <typename IsUnserved>
std::vector<std::string> warningsFor(const Rulebook& rulebook, Lookup& kinds, IsUnserved isUnserved) {
  std::vector<std::string> warnings = findDeadRules(rulebook, kinds);
  for (const GroupResource& resource : rulebook.settings().scope.resources) {
    if (isUnserved(resource)) {
      warnings.push_back(
          fmt::format("{}: guardedResources: the group {} serves no resource {}; write the plural and its group, such "
                      "as statefulsets.apps",
                      resource.origin, inQuotes(resource.group), resource.plural));
    }
  }
  for (const std::string& name : Backstop::of(rulebook).tooLarge) {
    warnings.push_back(fmt::format(
        "{}: {} is too large for the backstop, so it holds only while ownerguard answers. Shorten its lists and those "
        "of the settings, or select by a label",
        rulebook.listing(name, "").location, name));
  }
  return warnings;
}

}  // namespace

std::vector<std::string> policyWarnings(const Rulebook& rulebook) {
  Inventory common(Inventory::Coverage::partial);
  return warningsFor(rulebook, common, [&](const GroupResource& resource) {
    return isFullyKnown(resource.group) && std::ranges::none_of(common.kinds().all(), [&](const KnownKind& kind) {
             return kind.name.group == resource.group && kind.plural == resource.plural;
           });
  });
}

std::vector<std::string> policyWarnings(const Rulebook& rulebook, Cluster& cluster, const Window& window) {
  ClusterLookup lookup(cluster, window);
  return warningsFor(rulebook, lookup, [&](const GroupResource& resource) {
    const Discovery::Served served = cluster.discovery.served({resource.group}, window, Freshness::fresh);
    const auto holdsIt = [&](const Discovery::Resources& version) {
      return std::ranges::any_of(*version,
                                 [&](const ApiResource& other) { return other.answer.plural == resource.plural; });
    };
    return served.failure.empty() && std::ranges::none_of(served.versions, holdsIt);
  });
}

}  // namespace ownerguard
