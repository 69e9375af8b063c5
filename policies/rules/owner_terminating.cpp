// A new reference does not lead to an owner that is on its way out. An operator that makes children again under a
// foreground deletion never lets it end, and one that puts a reference back undoes an orphaning. Some wipe volumes this
// way on purpose.

#include <fmt/format.h>

#include <algorithm>

#include "policies/model/volumes.h"
#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

std::optional<Fault> checkOwnerTerminating(const RuleInput& input) {
  const Write& write = input.write;
  // A StatefulSet hands a claim to its departing Pod in order to have it collected.
  const bool isScaledAway = write.operation == Operation::update && write.isVolumeClaim() &&
                            isScratchClaim(storedObjectOf(write, write.object));
  if (write.origin == Origin::storage || write.isTerminating() || isScaledAway) {
    return {};
  }
  const Freshness freshness = write.isVolumeClaim() ? Freshness::fresh : Freshness::cached;
  const auto resolved = input.evidence.resolve(input.addedOwners, write.ns, freshness);
  const auto going = std::ranges::find_if(resolved, [&](const ResolvedOwner& owner) {
    return owner.state == OwnerState::terminating && !holds(write.oldOwners, owner.object->self.uid) &&
           (write.operation == Operation::update || defaultCascade(*owner.object) == Cascade::foreground);
  });
  const auto holdsIt = [](const ResolvedOwner& owner) {
    return owner.state != OwnerState::terminating && !isDead(owner.state);
  };
  if (going == resolved.end() ||
      std::ranges::any_of(input.evidence.resolve(write.owners, write.ns, freshness), holdsIt)) {
    return {};
  }
  return Fault{
      fmt::format("owner {} is being deleted, so Kubernetes would delete this object{}", going->object->self.describe(),
                  write.operation == Operation::update ? " with it" : " at once, and the owner may never go"),
      "Skip an owner that has a deletionTimestamp"};
}

}  // namespace

const Rule kOwnerTerminating{.name = "owner-terminating",
                             .description = "A new reference does not lead to an owner that is being deleted.",
                             .defaultMode = Mode::warn,
                             .trigger = Trigger::ownersChanged,
                             .check = checkOwnerTerminating,
                             .isNotice = true,
                             .reservesName = false};

}  // namespace ownerguard
