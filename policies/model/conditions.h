#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "policies/model/value.h"

namespace ownerguard {

// The entries of a list of conditions, by type. More than one is a duplicate.
using ConditionsByType = std::map<std::string_view, std::vector<Value>>;

ConditionsByType conditionsByType(Value list);

// One list of conditions in a new status, and the same list in the stored status.
struct ConditionList {
  std::string path;
  ConditionsByType before;
  ConditionsByType after;
};

// One condition that both statuses hold exactly once.
struct ConditionChange {
  std::string path;  // Such as `status.conditions[type=Ready]`.
  Value before;
  Value after;
};

// Finds lists at any depth. Where a list sits in an entry of another list, as with Gateway API's parents, entries are
// paired by what identifies them and never by position.
std::vector<ConditionList> conditionLists(Value oldStatus, Value newStatus);
std::vector<ConditionChange> conditionChanges(Value oldStatus, Value newStatus);

}  // namespace ownerguard
