#pragma once

#include "policies/rulebook.h"
#include "server/admission/cel.h"

namespace ownerguard {

// True for every CREATE or UPDATE that a policy could repair (mutating) or report (validating). Its size is bounded:
// with many policies, the later kinds get a coarser test that sends more writes.
cel::Expression policyCondition(const Rulebook& rulebook, Phase phase);

}  // namespace ownerguard
