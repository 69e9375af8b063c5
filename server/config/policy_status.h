#pragma once

#include "policies/engine/rulebook.h"
#include "policies/load/policy_objects.h"

namespace ownerguard {

// The merge patch that makes an object's status say what has become of it. Empty where it does so already, or where
// the rulebook was not made from this generation of it. `warnings` are those of all policies, and `tooLarge` names
// those that the backstop leaves out for their size.
std::string statusPatchFor(Value object, const PolicyObjects& loaded, const Rulebook& rulebook,
                           const std::vector<std::string>& warnings, const std::vector<std::string>& tooLarge);

}  // namespace ownerguard
