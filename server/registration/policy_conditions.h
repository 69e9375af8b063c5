#pragma once

#include "policies/rulebook.h"
#include "server/registration/cel.h"

namespace ownerguard {

// True for every CREATE or UPDATE that a policy could repair (mutating) or report (validating). Its size is bounded:
// with many policies, the later rules get a coarser test that sends more writes.
cel::Expression policyCondition(const Rulebook& rulebook, Phase phase);

// True for every DELETE that a policy could refuse.
cel::Expression guardedDeleteCondition(const Rulebook& rulebook);

}  // namespace ownerguard
