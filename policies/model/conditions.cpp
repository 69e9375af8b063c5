#include "policies/model/conditions.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "policies/model/text.h"

namespace ownerguard {
namespace {

constexpr int kMaxDepth = 16;

bool namesConditions(std::string_view key) { return key == "conditions" || key.ends_with("Conditions"); }

// The fields that conventionally identify an entry or, where it has none, all but its conditions.
std::string identityOf(Value entry) {
  constexpr std::array<std::string_view, 10> kIdentifying{
      "parentRef", "ancestorRef", "controllerName", "group", "kind", "namespace", "name", "id", "key", "type"};
  std::string identity;
  for (const std::string_view key : kIdentifying) {
    identity += entry[key].isSet() ? fmt::format("{}={},", key, entry[key].json()) : "";
  }
  if (identity.empty()) {
    for (const auto& [key, value] : entry.members()) {
      identity += namesConditions(key) ? "" : fmt::format("{}={},", key, value.json());
    }
  }
  return identity;
}

std::map<std::string, std::vector<Value>> entriesByIdentity(Value list) {
  std::map<std::string, std::vector<Value>> entries;
  for (const Value entry : list.items()) {
    if (entry.isMap()) {
      entries[identityOf(entry)].push_back(entry);
    }
  }
  return entries;
}

void collect(Value before, Value after, const std::string& path, int depth, std::vector<ConditionList>& lists);

void collectFromEntries(Value before, Value after, const std::string& path, int depth,
                        std::vector<ConditionList>& lists) {
  auto stored = entriesByIdentity(before);
  for (const auto& [identity, entries] : entriesByIdentity(after)) {
    const std::vector<Value>& candidates = stored[identity];
    for (const Value entry : entries) {
      // Entries that cannot be told apart are compared with themselves, which finds nothing.
      const bool ambiguous = !candidates.empty() && (candidates.size() > 1 || entries.size() > 1);
      const Value counterpart = candidates.empty() ? Value() : candidates.front();
      collect(ambiguous ? entry : counterpart, entry, path + "[*]", depth + 1, lists);
    }
  }
}

void collect(Value before, Value after, const std::string& path, int depth, std::vector<ConditionList>& lists) {
  if (depth > kMaxDepth) {
    return;
  }
  const auto members = before.members();
  std::map<std::string_view, Value> stored(members.begin(), members.end());
  for (const auto& [key, value] : after.members()) {
    if (!value.isMap() && !value.isList()) {
      continue;
    }
    const std::string child = path + '.' + printable(key);
    if (value.isMap()) {
      collect(stored[key], value, child, depth + 1, lists);
    } else if (namesConditions(key)) {
      lists.push_back({child, conditionsByType(stored[key]), conditionsByType(value)});
    } else {
      collectFromEntries(stored[key], value, child, depth, lists);
    }
  }
}

}  // namespace

ConditionsByType conditionsByType(Value list) {
  ConditionsByType conditions;
  for (const Value condition : list.items()) {
    if (const std::string_view type = condition["type"].text(); !type.empty()) {
      conditions[type].push_back(condition);
    }
  }
  return conditions;
}

std::vector<ConditionList> conditionLists(Value oldStatus, Value newStatus) {
  std::vector<ConditionList> lists;
  collect(oldStatus, newStatus, "status", 0, lists);
  return lists;
}

std::vector<ConditionChange> conditionChanges(Value oldStatus, Value newStatus) {
  std::vector<ConditionChange> changes;
  for (const ConditionList& list : conditionLists(oldStatus, newStatus)) {
    for (const auto& [type, after] : list.after) {
      const auto before = list.before.find(type);
      if (before != list.before.end() && before->second.size() == 1 && after.size() == 1) {
        changes.push_back({fmt::format("{}[type={}]", list.path, printable(type)), before->second[0], after[0]});
      }
    }
  }
  return changes;
}

}  // namespace ownerguard
