#include "policies/model/conditions.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "policies/model/member_index.h"
#include "policies/model/text.h"

namespace ownerguard {
namespace {

constexpr int kMaxDepth = 16;

bool namesConditions(std::string_view key) { return key == "conditions" || key.ends_with("Conditions"); }

bool holdsConditions(Value value, int depth) {
  bool found = false;
  if (depth <= kMaxDepth && value.isMap()) {
    value.forEachMember([&](std::string_view key, Value child) {
      found = found || (child.isList() && namesConditions(key)) || holdsConditions(child, depth + 1);
    });
  } else if (value.isList()) {
    value.forEachItem([&](Value entry) { found = found || (entry.isMap() && holdsConditions(entry, depth)); });
  }
  return found;
}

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
  list.forEachItem([&](Value entry) {
    if (entry.isMap()) {
      entries[identityOf(entry)].push_back(entry);
    }
  });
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
      collect(ambiguous ? entry : counterpart, entry, path + "[*]", depth, lists);
    }
  }
}

void collect(Value before, Value after, const std::string& path, int depth, std::vector<ConditionList>& lists) {
  MemberIndex stored(before);
  after.forEachMember([&](std::string_view key, Value value) {
    if (value.isList() && namesConditions(key)) {
      lists.push_back({path + '.' + printable(key), ConditionsByType(stored[key]), ConditionsByType(value)});
    } else if (holdsConditions(value, depth + 1)) {
      (value.isMap() ? collect : collectFromEntries)(stored[key], value, path + '.' + printable(key), depth + 1, lists);
    }
  });
}

}  // namespace

ConditionsByType::ConditionsByType(Value list) {
  entries_.reserve(std::min<std::size_t>(list.size(), 16));
  list.forEachItem([&](Value condition) {
    if (const std::string_view type = condition["type"].text(); !type.empty()) {
      entries_.push_back({type, condition});
    }
  });
  std::ranges::sort(entries_, {}, &Entry::type);
  std::size_t kept = 0;
  for (const Entry& entry : entries_) {
    if (kept > 0 && entries_[kept - 1].type == entry.type) {
      ++entries_[kept - 1].count;
    } else {
      entries_[kept++] = entry;
    }
  }
  entries_.resize(kept);
}

const ConditionsByType::Entry* ConditionsByType::find(std::string_view type) const {
  const auto found = std::ranges::lower_bound(entries_, type, {}, &Entry::type);
  return found != entries_.end() && found->type == type ? &*found : nullptr;
}

std::string ConditionChange::path() const { return fmt::format("{}[type={}]", list, printable(type)); }

const std::vector<ConditionList>& StatusConditions::lists() {
  if (!lists_) {
    collect(oldObject_["status"], object_["status"], "status", 0, lists_.emplace());
  }
  return *lists_;
}

const std::vector<ConditionChange>& StatusConditions::changes() {
  if (changes_) {
    return *changes_;
  }
  std::vector<ConditionChange> changes;
  for (const ConditionList& list : lists()) {
    for (const auto& [type, after, count] : list.after) {
      const ConditionsByType::Entry* const before = list.before.find(type);
      if (before != nullptr && before->count == 1 && count == 1 && before->condition != after) {
        changes.push_back({list.path, type, before->condition, after});
      }
    }
  }
  return changes_.emplace(std::move(changes));
}

}  // namespace ownerguard
