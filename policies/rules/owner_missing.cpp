// A new reference must match an object by namespace, kind, name and UID. Kubernetes stores one that does not, and then
// deletes the dependent unless another owner holds it.

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

std::string problem(const Write& write, const OwnerReference& owner, OwnerState state, Evidence& evidence) {
  if (state == OwnerState::replaced) {
    return fmt::format("owner {} has another UID than {}", owner.describe(), printable(owner.uid, 40));
  }
  const bool namespaced = evidence.kind(kindOf(owner)).namespaced;
  return fmt::format("owner {} does not exist{}", owner.describe(), namespaced ? " in namespace " + write.ns : "");
}

std::optional<Fault> checkOwnerMissing(const RuleInput& input) {
  const Write& write = input.write;
  // A volume is worth the wait: its owner may have gone since the cache saw it.
  const Freshness freshness = write.isVolumeClaim() ? Freshness::fresh : Freshness::cached;
  const Owners& added = input.addedOwners;
  const auto resolved = input.evidence.resolve(added, write.ns, freshness);
  const auto dead = [](const ResolvedOwner& owner) { return isDead(owner.state); };
  const auto mayBeDead = [&](const ResolvedOwner& owner) { return dead(owner) || owner.state == OwnerState::unknown; };
  if (std::ranges::none_of(resolved, mayBeDead)) {
    return {};
  }
  const auto all = input.evidence.resolve(write.owners, write.ns, freshness);
  const bool mayBeCollected = std::ranges::all_of(all, mayBeDead);
  const Severity atWorst = mayBeCollected ? Severity::full : Severity::mild;
  const auto first = std::ranges::find_if(resolved, dead);
  if (first == resolved.end()) {
    return Fault{.atWorst = atWorst};
  }
  std::string what = problem(write, added[first - resolved.begin()], first->state, input.evidence);
  if (const auto count = std::ranges::count_if(resolved, dead); count > 1) {
    what += fmt::format(" (and {} more)", count - 1);
  }
  const bool collected = std::ranges::all_of(all, dead);
  const char* const otherwise = mayBeCollected ? "drop the reference, or delete this object" : "drop the reference";
  return Fault{fmt::format("{}, so Kubernetes would {}", what, collected ? "delete this object" : otherwise),
               "Name an existing owner with its UID, or remove the reference",
               collected ? Severity::full : Severity::mild, atWorst};
}

std::optional<Mending> stripDeadOwners(const Write& write, Evidence& evidence) {
  const auto edit = dropDeadOwners(write, evidence);
  if (!edit) {
    return {};
  }
  return Mending{"a restored reference matches no object, so Kubernetes could delete this one",
                 planRepair(write, *edit, evidence), edit->drop.size() == write.owners.size()};
}

}  // namespace

std::optional<Edit> dropDeadOwners(const Write& write, Evidence& evidence) {
  const Owners added = write.addedOwners();
  const auto resolved = evidence.resolve(added, write.ns, Freshness::fresh);
  Edit edit;
  for (std::size_t index = 0; index < added.size(); ++index) {
    if (isDead(resolved[index].state)) {
      edit.drop.push_back(added[index]);
    }
  }
  return edit.drop.empty() ? std::nullopt : std::optional(edit);
}

const Rule kOwnerMissing{.name = "owner-missing",
                         .description = "A reference matches an object by namespace, kind, name and UID.",
                         .defaultMode = Mode::deny,
                         .trigger = Trigger::ownersChanged,
                         .check = checkOwnerMissing,
                         .repair = RuleRepair{Trigger::ownersChanged, stripDeadOwners, true}};

}  // namespace ownerguard
