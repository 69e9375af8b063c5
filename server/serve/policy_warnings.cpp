#include "server/serve/policy_warnings.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "policies/engine/dead_rules.h"
#include "server/lookup/known_kinds.h"
#include "server/registration/backstop.h"

namespace ownerguard {
namespace {

template <typename IsUnserved>
std::vector<std::string> warningsFor(const Rulebook& rulebook, const KindFinder& kinds, IsUnserved isUnserved) {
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
  const KnownKinds common;
  return warningsFor(rulebook, std::bind_front(&KnownKinds::answer, &common), [&](const GroupResource& resource) {
    return isFullyKnown(resource.group) && std::ranges::none_of(common.all(), [&](const KnownKind& kind) {
             return kind.name.group == resource.group && kind.plural == resource.plural;
           });
  });
}

std::vector<std::string> policyWarnings(const Rulebook& rulebook, Cluster& cluster, const Window& window) {
  ClusterLookup lookup(cluster, window);
  return warningsFor(rulebook, std::bind_front(&ClusterLookup::kind, &lookup), [&](const GroupResource& resource) {
    const Discovery::Served served = cluster.discovery.served({resource.group}, window, Freshness::fresh);
    const auto holdsIt = [&](const Discovery::Resources& version) {
      return std::ranges::any_of(*version,
                                 [&](const ApiResource& other) { return other.answer.plural == resource.plural; });
    };
    return served.failure.empty() && std::ranges::none_of(served.versions, holdsIt);
  });
}

}  // namespace ownerguard
