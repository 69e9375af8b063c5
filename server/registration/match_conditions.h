#pragma once

#include "policies/engine/rulebook.h"
#include "server/registration/cel.h"

namespace ownerguard {

// The matchCondition of a phase's webhook: true for every write in which the engine could find or repair something,
// and for as few others as is cheap to tell.
cel::Expression matchCondition(const Rulebook& rulebook, Phase phase);

// The validating phase's, widened to every write in scope that is not Kubernetes' own.
cel::Expression everyWriteCondition(const Rulebook& rulebook);

// For the webhook that guards DELETE.
cel::Expression deleteCondition(const Rulebook& rulebook);

// For the webhook that protects, which is sent every other DELETE but Kubernetes' own. False where nothing needs it.
cel::Expression protectCondition(const Rulebook& rulebook);

// For the webhook on a StatefulSet's /scale. False likewise.
cel::Expression scaleCondition(const Rulebook& rulebook);

// Parts that the conditions for built-in rules, for policies and of the backstop share.
// Whether a kind is one of these, by its group too.
cel::Expression isExactlyOfKinds(const std::vector<Match::Kind>& kinds);
cel::Expression isExactlyOfKinds(const std::vector<GroupKind>& kinds);
cel::Expression isWrittenBy(const Exemption& writers);
cel::Expression selects(const Selector& selector, const cel::Expression& root);
// Holds for every object that the match does, and for those that differ only in what CEL cannot test safely.
cel::Expression mayMatch(const Match& match, const cel::Expression& root);
cel::Expression triggerCondition(Trigger trigger);
inline const cel::Expression kUserExpression = R"(request.?userInfo.?username.orValue(""))";
inline const cel::Expression kOwnersExpression = "object.?metadata.?ownerReferences.orValue([])";

// True for every CREATE or UPDATE that a policy could repair (mutating) or report (validating). Its size is bounded:
// with many policies, the later rules get a coarser test that sends more writes.
cel::Expression policyCondition(const Rulebook& rulebook, Phase phase);

// True for every DELETE that a policy could refuse.
cel::Expression guardedDeleteCondition(const Rulebook& rulebook);

// True only for DELETEs that the webhook for those is sent.
cel::Expression surelyGuardedDeleteCondition(const Rulebook& rulebook);

}  // namespace ownerguard
