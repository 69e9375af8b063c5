#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "policies/model/conditions.h"
#include "policies/model/evidence.h"
#include "policies/model/finding.h"
#include "policies/model/repair.h"
#include "policies/model/write.h"

namespace ownerguard {

enum class Phase { mutating, validating };

constexpr std::string_view nameOf(Phase phase) { return phase == Phase::mutating ? "mutating" : "validating"; }

// The writes that a rule needs to see. Registration sends no others.
enum class Trigger {
  // The API server refuses or completes these three before validation, so only the mutating webhook sees them.
  severalControllers,
  staleStatus,
  unversionedStatus,

  ownersChanged,
  statusChanged,
};
inline constexpr std::size_t kTriggerCount = static_cast<std::size_t>(Trigger::statusChanged) + 1;

inline Phase phaseOf(Trigger trigger) {
  return trigger == Trigger::ownersChanged || trigger == Trigger::statusChanged ? Phase::validating : Phase::mutating;
}

struct RuleInput {
  const Write& write;
  const Owners& addedOwners;  // Only for the trigger ownersChanged.
  StatusConditions& conditions;
  Evidence& evidence;
  // Whether a policy expects the second controller to take this object from the first.
  std::function<bool(const OwnerReference&, const OwnerReference&)> isExpectedHandover;
};

// A built-in rule. Its check is only called for writes that meet its trigger.
struct Rule {
  std::string_view name;
  std::string_view description;
  Mode defaultMode;
  Trigger trigger;
  std::optional<Fault> (*check)(const RuleInput&);
  Denial denial = Denial::forbidden;
  bool relents = false;  // See Finding.

  bool isAboutStatus() const { return trigger != Trigger::severalControllers && trigger != Trigger::ownersChanged; }
};

extern const Rule kTwoControllers;
extern const Rule kNoController;
extern const Rule kOwnerMissing;
extern const Rule kOwnerKindUnknown;
extern const Rule kOwnerScope;
extern const Rule kOwnerDuplicate;
extern const Rule kOwnerSelf;
extern const Rule kOwnerCycle;
extern const Rule kControllerTakeover;
extern const Rule kStatusStale;
extern const Rule kStatusUnversioned;
extern const Rule kStatusGenerationRewound;
extern const Rule kStatusConditionRewound;
extern const Rule kStatusConditionDuplicate;
extern const Rule kStatusFieldErased;
extern const Rule kStatusTimestampOnly;

// The repair for owner-missing: the new references that a fresh read finds dead. Nothing where there are none.
std::optional<Edit> dropDeadOwners(const Write& write, Evidence& evidence);

const std::vector<const Rule*>& builtInRules();

// Null where there is none of that name.
const Rule* findRule(std::string_view name);

bool meetsTrigger(const Write& write, Trigger trigger);

}  // namespace ownerguard
