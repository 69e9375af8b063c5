// The owner's group, version and kind must be served. The garbage collector retries such a reference for ever, and the
// dependent leaks.

#include <fmt/format.h>

#include "base/text.h"
#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

std::optional<Fault> checkOwnerKindUnknown(const RuleInput& input) {
  for (const OwnerReference& owner : input.addedOwners) {
    if (input.evidence.kindProblem(owner, input.write.ns) == OwnerState::notServed) {
      return Fault{fmt::format("{} {} is not served, so Kubernetes will never collect this object",
                               printable(owner.apiVersion), printable(owner.kind)),
                   "Correct the owner's apiVersion or kind"};
    }
  }
  return {};
}

}  // namespace

const Rule kOwnerKindUnknown{"owner-kind-unknown", "An owner's group, version and kind are served.", Mode::warn,
                             Trigger::ownersChanged, checkOwnerKindUnknown};

}  // namespace ownerguard
