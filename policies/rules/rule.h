#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "policies/graph/protection.h"
#include "policies/model/conditions.h"
#include "policies/model/evidence.h"
#include "policies/model/finding.h"
#include "policies/model/repair.h"
#include "policies/model/write.h"
#include "policies/trash/forecast.h"

namespace ownerguard {

enum class Phase { mutating, validating };

constexpr std::string_view nameOf(Phase phase) { return phase == Phase::mutating ? "mutating" : "validating"; }

// The writes that a rule needs to see. Registration sends no others.
enum class Trigger {
  protectLabelDropped,  // For a repair.
  // The API server refuses or completes these three before validation, so only the mutating webhook sees them.
  severalControllers,
  staleStatus,
  unversionedStatus,

  ownersChanged,
  statusChanged,
  protectLabelChanged,  // Or the owners of an object that has the label.
  keepForChanged,
  // No write meets these two: they are for what only an audit can see.
  storedOwners,
  storedStatus,
  deletion,  // A DELETE, or an UPDATE that may set one off.
};
inline constexpr std::size_t kTriggerCount = static_cast<std::size_t>(Trigger::deletion) + 1;

inline Phase phaseOf(Trigger trigger) {
  return trigger >= Trigger::ownersChanged ? Phase::validating : Phase::mutating;
}

struct RuleInput {
  const Write& write;
  const Owners& addedOwners;  // Only for the trigger ownersChanged.
  StatusConditions& conditions;
  Evidence& evidence;
  const Ties& ties;
  TrashSettings trash;
  // Whether a policy expects the second controller to take this object from the first.
  std::function<bool(const OwnerReference&, const OwnerReference&)> isExpectedHandover;
  // Whether a label or a policy protects the write's new or old object.
  std::function<bool(Value)> isProtected;
  // Whether the protect label would have a write like this one refused.
  std::function<bool()> isLabelEnforced;
  // Whether the settings exempt the object, for where or what it is.
  std::function<bool(const StoredObject&)> isExempt;
  DeletionSearch* search = nullptr;  // Only for the trigger deletion.
  bool mayDeny = false;              // The rule must then not rest on anything that is a few seconds old.
};

// A fault, and the change to the write that cures it.
struct Mending {
  std::string problem;
  Repair repair;
  bool isNeeded = true;  // Without it the write would be refused, or data lost.
  bool isNotice = false;
};

struct RuleRepair {
  Trigger trigger;
  std::optional<Mending> (*plan)(const Write&, Evidence&);
  bool isForRestoreUsers = false;
};

// A built-in rule. Its check is only called for writes that meet its trigger.
struct Rule {
  std::string_view name;
  std::string_view description;
  Mode defaultMode;
  Trigger trigger;
  std::optional<Fault> (*check)(const RuleInput&);
  Denial denial = Denial::forbidden;
  bool relents = false;  // A re-read may not cure it, so a server must not refuse it for long.
  bool isNotice = false;
  bool foretells = false;    // It tells what follows from the write, which is nothing where another rule refuses that.
  bool reservesName = true;  // Not where policies could have that name before the rule did.
  std::optional<RuleRepair> repair{};

  bool isAboutStatus() const {
    return trigger == Trigger::staleStatus || trigger == Trigger::unversionedStatus ||
           trigger == Trigger::statusChanged || trigger == Trigger::storedStatus;
  }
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
extern const Rule kOwnerTerminating;
extern const Rule kVolumeUnused;
extern const Rule kStatusStale;
extern const Rule kStatusUnversioned;
extern const Rule kStatusGenerationRewound;
extern const Rule kStatusConditionRewound;
extern const Rule kStatusConditionDuplicate;
extern const Rule kStatusFieldErased;
extern const Rule kStatusTimestampOnly;
extern const Rule kStatusGenerationUnobserved;
extern const Rule kStatusWriteLoop;
extern const Rule kStatusEntryErased;
extern const Rule kStatusConditionErased;
extern const Rule kProtected;
extern const Rule kDeleteLosesData;
extern const Rule kProtectionEnded;
extern const Rule kProtectionIneffective;
extern const Rule kKeepForIneffective;

// Those on which the keep-for annotation counts, or might be thought to.
const std::vector<GroupKind>& kindsWithKeepFor();

// The repair for owner-missing: the new references that a fresh read finds dead. Nothing where there are none.
std::optional<Edit> dropDeadOwners(const Write& write, Evidence& evidence);

// What `protected` lists on every DELETE, beside the claims.
std::vector<ListQuery> firstListsOfProtection();

const std::vector<const Rule*>& builtInRules();

// Null where there is none of that name.
const Rule* findRule(std::string_view name);

bool meetsTrigger(const Write& write, Trigger trigger);

}  // namespace ownerguard
