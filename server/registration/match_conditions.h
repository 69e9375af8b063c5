#pragma once

#include "policies/rulebook.h"
#include "server/registration/cel.h"

namespace ownerguard {

// The matchCondition of a phase's webhook: true for every write in which the engine could find or repair something,
// and for as few others as is cheap to tell.
cel::Expression matchCondition(const Rulebook& rulebook, Phase phase);

// The same, for the webhook that guards DELETE.
cel::Expression deleteCondition(const Rulebook& rulebook);

// Parts that the conditions for built-in rules and for policies share.
cel::Expression triggerCondition(Trigger trigger);
inline const cel::Expression kUserExpression = R"(request.?userInfo.?username.orValue(""))";
inline const cel::Expression kOwnersExpression = "object.?metadata.?ownerReferences.orValue([])";

// True for every CREATE or UPDATE that a policy could repair (mutating) or report (validating). Its size is bounded:
// with many policies, the later rules get a coarser test that sends more writes.
cel::Expression policyCondition(const Rulebook& rulebook, Phase phase);

// True for every DELETE that a policy could refuse.
cel::Expression guardedDeleteCondition(const Rulebook& rulebook);

}  // namespace ownerguard
