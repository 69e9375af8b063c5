// An object must not own itself. It is then never collected and, with blockOwnerDeletion, a foreground deletion of it
// never ends.

#include <fmt/format.h>

#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

std::optional<Fault> checkOwnerSelf(const RuleInput& input) {
  const Write& write = input.write;
  if (write.uid().empty() || !holds(write.owners, write.uid()) || holds(write.oldOwners, write.uid())) {
    return {};
  }
  return Fault{fmt::format("this {} owns itself, so Kubernetes would never collect it and foreground deletion can hang",
                           write.kind.kind),
               "Remove the reference"};
}

}  // namespace

const Rule kOwnerSelf{"owner-self", "An object does not own itself.", Mode::deny, Trigger::ownersChanged,
                      checkOwnerSelf};

}  // namespace ownerguard
