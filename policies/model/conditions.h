#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/value.h"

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

  Value list() const { return list_; }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  // Null where there is none.
  const Entry* find(std::string_view type) const;
  bool contains(std::string_view type) const { return find(type) != nullptr; }
  std::vector<std::string_view> typesMissingFrom(const ConditionsByType& other) const;

 private:
  Value list_;
  std::vector<Entry> entries_;
};

// One list of conditions in a new status, and the same list in the stored status.
struct ConditionList {
  std::string path;
  ConditionsByType before;
  ConditionsByType after;
  bool isEmbedded;  // It belongs to a copy of another object.
};

// One condition that both statuses hold exactly once, and that differs.
struct ConditionChange {
  std::string_view list;
  std::string_view type;
  Value before;
  Value after;
  bool isEmbedded = false;

  bool rewindsTime() const;
  bool rewindsGeneration() const;
  // Such as `status.conditions[type=Ready]`.
  std::string path() const;
};

// The conditions of a status write, found when they are first asked for. It finds lists at any depth. Where a list sits
// in an entry of another list, as with Gateway API's parents, entries are paired by what identifies them and never by
// position. A status that embeds another object's is compared only with an earlier copy that has the same UID.
class StatusConditions {
 public:
  StatusConditions(Value oldObject, Value object) : oldObject_(oldObject), object_(object) {}
  StatusConditions(const StatusConditions&) = delete;
  StatusConditions& operator=(const StatusConditions&) = delete;

  const std::vector<ConditionList>& lists();
  // Without mirrors: a condition that copies another of its list, message included, goes back whenever its source
  // changes.
  const std::vector<ConditionChange>& changes();

 private:
  Value oldObject_;
  Value object_;
  std::optional<std::vector<ConditionList>> lists_;
  std::optional<std::vector<ConditionChange>> changes_;
};

}  // namespace ownerguard
