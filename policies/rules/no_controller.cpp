// Owners, but none of them the controller. That is legal and common, so it is only denied where a cluster opts in to
// "exactly one controller".

#include <fmt/format.h>

#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

std::optional<Fault> checkNoController(const RuleInput& input) {
  const Write& write = input.write;
  const OwnerReference* const previous = controllerOf(write.oldOwners);
  const bool alreadyHadNone = previous == nullptr && !write.oldOwners.empty();
  if (write.owners.empty() || controllerOf(write.owners) != nullptr || alreadyHadNone) {
    return {};
  }
  // Removing the controller's reference is orphaning, even where other owners remain.
  if (previous != nullptr && input.addedOwners.empty() && !difference({*previous}, write.owners).empty()) {
    return {};
  }
  return Fault{
      fmt::format("no owner ({}) is the controller, so any controller may adopt this object", describe(write.owners)),
      "Set controller: true on one"};
}

}  // namespace

const Rule kNoController{"no-controller", "An object with owners has a controller.", Mode::audit,
                         Trigger::ownersChanged, checkNoController};

}  // namespace ownerguard
