#include "policies/model/managed_fields.h"

#include <map>
#include <vector>

#include "policies/model/input_error.h"
#include "policies/model/text.h"

namespace ownerguard {
namespace {

constexpr int kMaxDepth = 32;

// The children of a map or a list, under the names that managedFields gives them: `f:` and a key, `k:` and the fields
// that identify an item, or `v:` and an item of a set.
class Children {
 public:
  explicit Children(Value parent) : parent_(parent) {}

  Value field(std::string_view key) {
    // An index only pays for itself once many keys are wanted.
    if (++lookups_ < 8) {
      return parent_[key];
    }
    if (index_.empty()) {
      for (const auto& [name, value] : parent_.members()) {
        index_.emplace(name, value);
      }
    }
    return at(key);
  }

  // All the items of one list are identified by the same fields.
  Value item(Value identity) {
    if (index_.empty()) {
      for (const Value item : parent_.items()) {
        index_.emplace(identify(item, identity), item);
      }
    }
    return at(identify(identity, identity));
  }

 private:
  static std::string identify(Value item, Value identity) {
    std::string text = identity.isMap() ? "" : item.json();
    for (const auto& [key, value] : identity.members()) {
      text += item[key].json() + ',';
    }
    return text;
  }

  Value at(std::string_view name) const {
    const auto found = index_.find(name);
    return found == index_.end() ? Value() : found->second;
  }

  Value parent_;
  int lookups_ = 0;
  std::map<std::string, Value, std::less<>> index_;
};

Document parseIdentity(std::string_view json) {
  try {
    return Document::parse(json);
  } catch (const InputError&) {
    return {};
  }
}

std::string describeItem(Value identity) {
  const auto members = identity.members();
  const Value value = members.empty() ? identity : members.front().second;
  return '[' + (members.empty() ? "" : printable(members.front().first) + '=') +
         printable(value.isString() ? value.string() : value.json()) + ']';
}

void walk(Value owned, Value before, Value after, const std::string& path, int depth, const FieldVisitor& visit) {
  const auto children = owned.members();
  // `.` stands for the field itself: that is all there is to say about one that comes or goes whole.
  if (children.empty() || (owned["."].isMap() && before.isSet() != after.isSet() && depth > 0)) {
    visit(path, before, after);
    return;
  }
  if (depth == kMaxDepth || (before.isSet() && after.isSet() && before.type() != after.type())) {
    return;
  }
  Children stored(before);
  Children sent(after);
  for (const auto& [name, child] : children) {
    if (name.starts_with("f:")) {
      const std::string_view key = name.substr(2);
      walk(child, stored.field(key), sent.field(key), path + '.' + printable(key), depth + 1, visit);
    } else if (name.starts_with("k:") || name.starts_with("v:")) {
      const Document identity = parseIdentity(name.substr(2));
      walk(child, stored.item(identity.root()), sent.item(identity.root()), path + describeItem(identity.root()),
           depth + 1, visit);
    }
  }
}

}  // namespace

void forEachStatusField(Value entry, const Write& write, const FieldVisitor& visit) {
  if (const Value owned = entry["fieldsV1"]["f:status"]; owned.isMap()) {
    walk(owned, write.oldObject["status"], write.object["status"], "status", 0, visit);
  }
}

std::string_view statusWriter(const Write& write) {
  if (const std::string_view named = write.options["fieldManager"].text(); !named.empty()) {
    return named;
  }
  for (const Value entry : write.object["metadata"]["managedFields"].items()) {
    bool ownsChange = false;
    forEachStatusField(entry, write, [&](const std::string&, Value before, Value after) {
      // Others keep their share of a map whose contents change.
      ownsChange = ownsChange || (after.isSet() && !(before.isMap() && after.isMap()) && before != after);
    });
    if (ownsChange) {
      return entry["manager"].text();
    }
  }
  return {};
}

std::string lastStatusWriter(Value object) {
  std::string_view latest;
  std::vector<std::string> managers;
  for (const Value entry : object["metadata"]["managedFields"].items()) {
    // The API server prints these times in UTC, so they sort as text.
    const std::string_view time = entry["time"].text();
    if (!entry["fieldsV1"]["f:status"].isMap() || time < latest) {
      continue;
    }
    if (time > latest) {
      managers.clear();
      latest = time;
    }
    if (managers.size() < 3) {
      managers.push_back(inQuotes(entry["manager"].text()));
    }
  }
  return managers.empty() ? "another writer" : join(managers, " or ");
}

}  // namespace ownerguard
