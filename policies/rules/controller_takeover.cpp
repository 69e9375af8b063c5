// A live controller is not replaced by another, unless a policy expects it. Two controllers that both want an object
// take it from each other for ever.

#include <fmt/format.h>

#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

std::optional<Fault> checkControllerTakeover(const RuleInput& input) {
  const OwnerReference* const before = controllerOf(input.write.oldOwners);
  const OwnerReference* const after = controllerOf(input.write.owners);
  if (before == nullptr || after == nullptr || before->uid == after->uid || input.isExpectedHandover(*before, *after)) {
    return {};
  }
  // Fresh, because an owner that was just recreated under its name would look alive in the cache.
  if (input.evidence.resolve({*before}, input.write.ns, Freshness::fresh).front().state != OwnerState::live) {
    return {};
  }
  return Fault{fmt::format("{} takes control from {}, which still exists; Kubernetes lets them take turns",
                           after->describe(), before->describe()),
               "Release the object first, or name the handover in a policy"};
}

}  // namespace

const Rule kControllerTakeover{"controller-takeover", "A live controller is not replaced, unless a policy expects it.",
                               Mode::audit, Trigger::ownersChanged, checkControllerTakeover};

}  // namespace ownerguard
