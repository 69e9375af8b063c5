// A cluster-scoped object cannot have a namespaced owner. A reference holds no namespace, so the garbage collector has
// nowhere to look, and the dependent leaks.

#include <fmt/format.h>

#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

std::optional<Fault> checkOwnerScope(const RuleInput& input) {
  for (const OwnerReference& owner : input.addedOwners) {
    if (input.evidence.kindProblem(owner, input.write.ns) == OwnerState::outOfScope) {
      return Fault{fmt::format("owner {} is namespaced and this object is not, so Kubernetes will never collect it",
                               owner.describe()),
                   "Use a cluster-scoped owner, or a finalizer"};
    }
  }
  return {};
}

}  // namespace

const Rule kOwnerScope{"owner-scope", "A cluster-scoped object has no namespaced owner.", Mode::warn,
                       Trigger::ownersChanged, checkOwnerScope};

}  // namespace ownerguard
