#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policies/model/value.h"

namespace ownerguard {

// The entries of a list of conditions, ordered by type.
class ConditionsByType {
 public:
  struct Entry {
    std::string_view type;
    Value condition;
    std::size_t count = 1;  // More is a duplicate, and `condition` is then any one of them.
  };

  explicit ConditionsByType(Value list);

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  // Null where there is none.
  const Entry* find(std::string_view type) const;
  bool contains(std::string_view type) const { return find(type) != nullptr; }

 private:
  std::vector<Entry> entries_;
};

// One list of conditions in a new status, and the same list in the stored status.
struct ConditionList {
  std::string path;
  ConditionsByType before;
  ConditionsByType after;
};

// One condition that both statuses hold exactly once, and that differs.
struct ConditionChange {
  std::string_view list;
  std::string_view type;
  Value before;
  Value after;

  // Such as `status.conditions[type=Ready]`.
  std::string path() const;
};

// The conditions of a status write, found when they are first asked for. It finds lists at any depth. Where a list sits
// in an entry of another list, as with Gateway API's parents, entries are paired by what identifies them and never by
// position.
class StatusConditions {
 public:
  StatusConditions(Value oldObject, Value object) : oldObject_(oldObject), object_(object) {}
  StatusConditions(const StatusConditions&) = delete;
  StatusConditions& operator=(const StatusConditions&) = delete;

  const std::vector<ConditionList>& lists();
  const std::vector<ConditionChange>& changes();

 private:
  Value oldObject_;
  Value object_;
  std::optional<std::vector<ConditionList>> lists_;
  std::optional<std::vector<ConditionChange>> changes_;
};

}  // namespace ownerguard
