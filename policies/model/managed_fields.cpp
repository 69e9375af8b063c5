#include "policies/model/managed_fields.h"

#include <algorithm>
#include <map>
#include <span>

#include "base/input_error.h"
#include "base/member_index.h"
#include "base/text.h"

namespace ownerguard {
namespace {

constexpr int kDeepestManagedField = 32;

// Kubernetes' own lists have up to four.
constexpr std::size_t kMaxIdentifyingFields = 16;

using Visitor = std::function<void(const ChangedField&)>;

// What one entry of managedFields owns under one field, whose children it names `f:` and a key, `k:` and the fields
// that identify an item, or `v:` and an item of a set.
struct Share {
  std::string_view name;
  std::size_t entry;
  Value owned;
};
using Shares = std::span<const Share>;

std::string identify(Value item, const std::vector<Value::Member>& fields) {
  std::string text = fields.empty() ? item.json() : "";
  for (const auto& [key, value] : fields) {
    text += item[key].json() + ',';
  }
  return text;
}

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

void walk(Shares shares, Value before, Value after, const std::string& path, int depth, const Visitor& visit);

void walkFields(Shares shares, Value before, Value after, const std::string& path, int depth, const Visitor& visit) {
  MemberIndex stored(before);
  MemberIndex sent(after);
  while (!shares.empty()) {
    const std::string_view name = shares.front().name;
    const auto end = std::ranges::find_if(shares, [&](const Share& share) { return share.name != name; });
    const std::string_view key = name.substr(2);
    const Value from = stored[key];
    if (const Value to = sent[key]; from != to) {
      walk({shares.begin(), end}, from, to, path + '.' + printable(key), depth, visit);
    }
    shares = {end, shares.end()};
  }
}

void walkItems(Shares shares, Value before, Value after, const std::string& path, int depth, const Visitor& visit) {
  struct Item {
    std::string label{};
    std::vector<Share> shares{};
    Value before{};
    Value after{};
  };
  // All the items of one list are identified by the same fields.
  const Document first = parseIdentity(shares.front().name.substr(2));
  std::vector<Value::Member> fields = first.root().members();
  fields.resize(std::min(fields.size(), kMaxIdentifyingFields));
  std::map<std::string, Item> items;
  for (const Share& share : shares) {
    const Document identity = parseIdentity(share.name.substr(2));
    Item& item = items[identify(identity.root(), fields)];
    item.label = describeItem(identity.root());
    item.shares.push_back(share);
  }
  for (const auto& [list, side] : {std::pair{before, &Item::before}, std::pair{after, &Item::after}}) {
    list.forEachItem([&](Value value) {
      if (const auto found = items.find(identify(value, fields));
          found != items.end() && !(found->second.*side).isSet()) {
        found->second.*side = value;
      }
    });
  }
  for (const auto& [identity, item] : items) {
    if (item.before != item.after) {
      walk(item.shares, item.before, item.after, path + item.label, depth, visit);
    }
  }
}

void walk(Shares shares, Value before, Value after, const std::string& path, int depth, const Visitor& visit) {
  const bool keepsShape = !before.isSet() || !after.isSet() || before.type() == after.type();
  std::vector<std::size_t> owners;
  std::vector<Share> fields;
  std::vector<Share> items;
  for (const Share& share : shares) {
    // `.` stands for the field itself: that is all there is to say about one that comes or goes whole.
    if (!share.owned.isMap() || share.owned.size() == 0 ||
        (before.isSet() != after.isSet() && depth > 0 && share.owned["."].isMap())) {
      owners.push_back(share.entry);
    } else if (depth < kDeepestManagedField && keepsShape) {
      share.owned.forEachMember([&](std::string_view name, Value child) {
        if (name.starts_with("f:") || name.starts_with("k:") || name.starts_with("v:")) {
          (name.starts_with('f') ? fields : items).push_back({name, share.entry, child});
        }
      });
    }
  }
  if (!owners.empty()) {
    std::ranges::sort(owners);
    visit({path, before, after, owners});
  }
  std::ranges::sort(fields, {}, &Share::name);
  walkFields(fields, before, after, path, depth + 1, visit);
  if (!items.empty()) {
    walkItems(items, before, after, path, depth + 1, visit);
  }
}

}  // namespace

void forEachChangedField(Value managedFields, const Write& write, const Visitor& visit) {
  std::vector<Share> shares;
  std::size_t position = 0;
  managedFields.forEachItem([&](Value entry) {
    if (const Value owned = entry["fieldsV1"]["f:status"]; owned.isMap()) {
      shares.push_back({"f:status", position, owned});
    }
    ++position;
  });
  walk(shares, write.oldObject["status"], write.object["status"], "status", 0, visit);
}

std::string_view statusWriter(const Write& write) {
  if (const std::string_view named = write.options["fieldManager"].text(); !named.empty()) {
    return named;
  }
  const Value managedFields = write.object["metadata"]["managedFields"];
  const std::vector<Value> entries = managedFields.items();
  std::size_t first = entries.size();
  forEachChangedField(managedFields, write, [&](const ChangedField& field) {
    // Others keep their share of a map whose contents change.
    if (field.after.isSet() && !(field.before.isMap() && field.after.isMap()) && field.before != field.after) {
      first = std::min(first, field.owners.front());
    }
  });
  return first < entries.size() ? entries[first]["manager"].text() : "";
}

Writer Writer::of(const Write& write) {
  Writer writer{write.user.name, std::string(statusWriter(write))};
  if (!writer.manager.empty()) {
    return writer;
  }
  // A write may take fields from any entry, but only its own gets new ones or a new time.
  std::map<std::string, Value> stored;
  const auto keyOf = [](Value entry) {
    return entry["manager"].string() + '\n' + entry["operation"].string() + '\n' + entry["subresource"].string();
  };
  write.oldObject["metadata"]["managedFields"].forEachItem([&](Value entry) { stored[keyOf(entry)] = entry; });
  write.object["metadata"]["managedFields"].forEachItem([&](Value entry) {
    const Value before = stored[keyOf(entry)];
    if (entry["time"].text() > before["time"].text() ||
        entry["fieldsV1"].json().size() > before["fieldsV1"].json().size()) {
      writer.manager = entry["manager"].text();
    }
  });
  return writer;
}

std::string Writer::describe() const {
  return (manager.empty() ? "" : inQuotes(manager) + " of ") + "user " + inQuotes(user);
}

std::string LastWriters::describe() const {
  std::vector<std::string> names = others;
  if (includeTheWriter) {
    names.emplace_back("its own earlier write");
  }
  return names.empty() ? "another writer" : join(names, " or ");
}

LastWriters lastWriters(const Write& write) {
  const std::vector<Value> entries = write.oldObject["metadata"]["managedFields"].items();
  // The API server prints these times in UTC, so they sort as text.
  std::string_view latest;
  for (const Value entry : entries) {
    latest = std::max(latest, entry["time"].text());
  }
  const auto managersAt = [&](std::string_view time, std::vector<std::string_view>& managers) {
    for (const Value entry : entries) {
      const std::string_view manager = entry["manager"].text();
      if (entry["time"].text() == time && managers.size() < 3 && std::ranges::count(managers, manager) == 0) {
        managers.push_back(manager);
      }
    }
  };
  std::vector<std::string_view> managers;
  managersAt(latest, managers);
  const std::string_view writer = managers.empty() ? "" : statusWriter(write);
  const bool wroteLast = std::erase(managers, writer) > 0;
  const bool specHasChanged = write.object["metadata"]["generation"] != write.oldObject["metadata"]["generation"];
  const bool isAlone = managers.empty();
  // A write through /scale, as an autoscaler's is, leaves no time.
  if (specHasChanged || isAlone) {
    managersAt("", managers);
    std::erase(managers, writer);
  }
  LastWriters result{.includeTheWriter = wroteLast && isAlone && (!specHasChanged || managers.empty())};
  std::ranges::transform(managers, std::back_inserter(result.others), inQuotes);
  return result;
}

}  // namespace ownerguard
