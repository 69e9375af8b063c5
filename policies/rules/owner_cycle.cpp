// A new reference must not close a cycle. Objects that own each other keep each other alive, and deleting any one of
// them deletes them all.

#include <fmt/format.h>

#include <set>

#include "policies/graph/ancestors.h"
#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

std::optional<Fault> checkOwnerCycle(const RuleInput& input) {
  const Write& write = input.write;
  if (!write.mayHaveDependents()) {
    return {};
  }
  // A stored owner that is named anew, at another version for instance, is no new edge.
  std::set<std::string_view> stored;
  for (const OwnerReference& owner : write.oldOwners) {
    stored.insert(owner.uid);
  }
  Owners added = write.owners;
  std::erase_if(added, [&](const OwnerReference& owner) { return stored.contains(owner.uid); });
  // The cache may hold a reference that has just been removed, so a cycle is confirmed by fresh reads.
  const auto search = [&](Freshness freshness) {
    return findAbove(added, write.ns, write.uid(), freshness, input.evidence).through;
  };
  const auto origin = search(Freshness::cached) ? search(Freshness::fresh) : std::nullopt;
  if (!origin) {
    return {};
  }
  return Fault{fmt::format("owner {} also depends on this object, so deleting either makes Kubernetes delete both",
                           added[*origin].describe()),
               "Remove one reference"};
}

}  // namespace

const Rule kOwnerCycle{"owner-cycle", "Objects do not own each other.", Mode::warn, Trigger::ownersChanged,
                       checkOwnerCycle};

}  // namespace ownerguard
