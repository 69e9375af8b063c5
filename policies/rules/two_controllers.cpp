// An object has at most one controller. Kubernetes refuses a second one too, but only this rule runs after the repairs
// and says how to get out of it.

#include <fmt/format.h>

#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

std::optional<Fault> checkTwoControllers(const RuleInput& input) {
  Owners controllers = withoutIdentical(input.write.owners);
  std::erase_if(controllers, [](const OwnerReference& owner) { return !owner.isController(); });
  if (controllers.size() < 2) {
    return {};
  }
  return Fault{fmt::format("more than one controller ({}), which Kubernetes refuses", describe(controllers)),
               "Keep controller: true on one only"};
}

}  // namespace

const Rule kTwoControllers{"two-controllers",   "An object has at most one controller.",
                           Mode::deny,          Trigger::severalControllers,
                           checkTwoControllers, Denial::invalid};

}  // namespace ownerguard
