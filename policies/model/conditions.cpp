#include "policies/model/conditions.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/member_index.h"
#include "base/text.h"
#include "base/time.h"

namespace ownerguard {
namespace {

constexpr int kDeepestCondition = 16;

bool namesConditions(std::string_view key) { return key == "conditions" || key.ends_with("Conditions"); }

bool holdsConditions(Value value, int depth) {
  bool found = false;
  if (depth <= kDeepestCondition && value.isMap()) {
    value.forEachMember([&](std::string_view key, Value child) {
      found = found || (child.isList() && namesConditions(key)) || holdsConditions(child, depth + 1);
    });
  } else if (value.isList()) {
    value.forEachItem([&](Value entry) { found = found || (entry.isMap() && holdsConditions(entry, depth)); });
  }
  return found;
}

constexpr std::array<std::string_view, 10> kIdentifying{
    "parentRef", "ancestorRef", "controllerName", "group", "kind", "namespace", "name", "id", "key", "type"};
// These tell namesakes apart. Alone, they often mark what was copied from elsewhere.
constexpr std::array<std::string_view, 8> kQualifying{"apiGroup",    "resource", "uid",  "cluster",
                                                      "clusterName", "nodeName", "port", "sectionName"};

bool isIdentified(Value entry) {
  return std::ranges::any_of(kIdentifying, [&](std::string_view key) { return entry[key].isSet(); });
}

// The fields that conventionally identify an entry or, where it has none, all but its conditions.
std::string identityOf(Value entry) {
  const bool identified = isIdentified(entry);
  std::vector<Value::Member> members = entry.members();
  std::erase_if(members, [&](const Value::Member& member) {
    const auto& [key, value] = member;
    return !value.isSet() ||
           (identified ? std::ranges::count(kIdentifying, key) + std::ranges::count(kQualifying, key) == 0
                       : namesConditions(key));
  });
  std::ranges::sort(members, {}, &Value::Member::first);
  std::string identity;
  for (const auto& [key, value] : members) {
    identity += fmt::format("{}={},", key, value.json());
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

// A copy that is newer than the stored one is right, whatever its own writer did to it.
bool mayBeOlderCopy(Value before, Value after) {
  const auto version = [](Value object) { return parseInteger(object["metadata"]["resourceVersion"].text()); };
  return after["metadata"]["uid"].isSet() && after["metadata"]["uid"] == before["metadata"]["uid"] &&
         version(after) <= version(before);
}

struct Place {
  std::string path;
  int depth = 0;
  bool isEmbedded = false;
};

void collect(Value before, Value after, Place place, std::vector<ConditionList>& lists);

void collectFromEntries(Value before, Value after, Place place, std::vector<ConditionList>& lists) {
  const auto stored = entriesByIdentity(before);
  const auto sent = entriesByIdentity(after);
  const bool someHaveChanged = std::ranges::any_of(
      stored, [&](const auto& entry) { return !sent.contains(entry.first) && !isIdentified(entry.second.front()); });
  place.path += "[*]";
  for (const auto& [identity, entries] : sent) {
    const auto found = stored.find(identity);
    const bool isNew = found == stored.end();
    for (const Value entry : entries) {
      // Entries that cannot be told apart are compared with themselves, which finds nothing.
      const bool ambiguous = isNew ? someHaveChanged : found->second.size() > 1 || entries.size() > 1;
      const Value counterpart = isNew ? Value() : found->second.front();
      collect(ambiguous ? entry : counterpart, entry, place, lists);
    }
  }
}

void collect(Value before, Value after, Place place, std::vector<ConditionList>& lists) {
  if (place.depth > 0 && !place.isEmbedded && (after["metadata"].isMap() || after["generation"].isSet())) {
    if (!mayBeOlderCopy(before, after)) {
      return;
    }
    place.isEmbedded = true;
  }
  MemberIndex stored(before);
  after.forEachMember([&](std::string_view key, Value value) {
    // A second `status` is another object's. With no metadata beside it, nothing says that it is still the same one's.
    const bool isForeign = key == "status" && value.isMap() && !place.isEmbedded;
    if (value.isList() && namesConditions(key)) {
      lists.push_back({place.path + '.' + printable(key), ConditionsByType(stored[key]), ConditionsByType(value),
                       place.isEmbedded});
    } else if (!isForeign && holdsConditions(value, place.depth + 1)) {
      (value.isMap() ? collect : collectFromEntries)(
          stored[key], value, {place.path + '.' + printable(key), place.depth + 1, place.isEmbedded}, lists);
    }
  });
}

bool goesBack(const ConditionChange& change) { return change.rewindsTime() || change.rewindsGeneration(); }

// Takes the mirrors out of one list's changes. A source that goes back itself excuses nothing.
void dropMirrors(const ConditionList& list, std::vector<ConditionChange>& changes) {
  std::set<std::string_view> rewound;
  for (const ConditionChange& change : changes) {
    if (goesBack(change)) {
      rewound.insert(change.type);
    }
  }
  if (rewound.empty()) {
    return;
  }
  const auto contentOf = [](Value condition) {
    return std::array{condition["message"].text(), condition["reason"].text(), condition["status"].text(),
                      condition["lastTransitionTime"].text()};
  };
  std::set<std::array<std::string_view, 4>> sources;
  for (const ConditionsByType::Entry& entry : list.after) {
    if (!rewound.contains(entry.type) && !entry.condition["message"].text().empty()) {
      sources.insert(contentOf(entry.condition));
    }
  }
  std::erase_if(changes, [&](const ConditionChange& change) {
    return rewound.contains(change.type) && sources.contains(contentOf(change.after));
  });
}

}  // namespace

ConditionsByType::ConditionsByType(Value list) : list_(list) {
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

std::vector<std::string_view> ConditionsByType::typesMissingFrom(const ConditionsByType& other) const {
  std::vector<std::string_view> types;
  for (const Entry& entry : entries_) {
    types.insert(types.end(), other.contains(entry.type) ? 0 : 1, entry.type);
  }
  return types;
}

const ConditionsByType::Entry* ConditionsByType::find(std::string_view type) const {
  const auto found = std::ranges::lower_bound(entries_, type, {}, &Entry::type);
  return found != entries_.end() && found->type == type ? &*found : nullptr;
}

bool ConditionChange::rewindsTime() const {
  const auto stored = parseTimestamp(before["lastTransitionTime"].text());
  const auto sent = parseTimestamp(after["lastTransitionTime"].text());
  return stored && sent && *sent < *stored;
}

bool ConditionChange::rewindsGeneration() const {
  const auto stored = before["observedGeneration"].integer();
  const auto sent = after["observedGeneration"].integer();
  return stored && sent && *sent < *stored;
}

std::string ConditionChange::path() const { return fmt::format("{}[type={}]", list, printable(type)); }

const std::vector<ConditionList>& StatusConditions::lists() {
  if (!lists_) {
    collect(oldObject_["status"], object_["status"], {"status"}, lists_.emplace());
  }
  return *lists_;
}

const std::vector<ConditionChange>& StatusConditions::changes() {
  if (changes_) {
    return *changes_;
  }
  std::vector<ConditionChange> changes;
  for (const ConditionList& list : lists()) {
    std::vector<ConditionChange> own;
    for (const auto& [type, after, count] : list.after) {
      const ConditionsByType::Entry* const before = list.before.find(type);
      if (before != nullptr && before->count == 1 && count == 1 && before->condition != after) {
        own.push_back({list.path, type, before->condition, after, list.isEmbedded});
      }
    }
    dropMirrors(list, own);
    changes.insert(changes.end(), own.begin(), own.end());
  }
  return changes_.emplace(std::move(changes));
}

}  // namespace ownerguard
