// A status write keeps the fields that other managers wrote. An update replaces the whole status, so a controller with
// an older type or an older copy drops them without noticing.

#include <fmt/format.h>

#include <map>

#include "policies/model/conditions.h"
#include "policies/model/managed_fields.h"
#include "policies/model/text.h"
#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

// What the write drops of one manager's fields.
std::vector<std::string> erasedFrom(Value entry, const Write& write) {
  std::vector<std::string> paths;
  forEachStatusField(entry, write, [&](const std::string& path, Value before, Value after) {
    if (before.isSet() && !after.isSet()) {
      paths.push_back(path);
    } else if (after.isList()) {
      // Most CRDs declare no key for their conditions, so a manager owns the list as one field.
      const ConditionsByType kept = conditionsByType(after);
      for (const auto& [type, entries] : conditionsByType(before)) {
        if (!kept.contains(type)) {
          paths.push_back(fmt::format("{}[type={}]", path, printable(type)));
        }
      }
    }
  });
  return paths;
}

std::optional<Fault> check(const RuleInput& input) {
  const Write& write = input.write;
  std::map<std::string_view, std::vector<std::string>> erased;
  for (const Value entry : write.oldObject["metadata"]["managedFields"].items()) {
    for (std::string& path : erasedFrom(entry, write)) {
      erased[entry["manager"].text()].push_back(std::move(path));
    }
  }
  if (erased.empty() || !write.object["status"].isMap()) {
    return {};
  }
  const std::string_view writer = statusWriter(write);
  erased.erase(writer);
  // A writer that cannot be identified may be any one of the managers.
  if (erased.size() < (writer.empty() ? 2 : 1)) {
    return {};
  }
  const auto& [manager, paths] = *erased.begin();
  return Fault{
      fmt::format("this write drops {}, which {} wrote; Kubernetes stores it without a word. "
                  "Patch or apply only your own fields",
                  firstFew(paths, 2), inQuotes(manager))};
}

}  // namespace

const Rule kStatusFieldErased{"status-field-erased", "A status write keeps the fields that other managers wrote.",
                              Mode::audit, Trigger::statusChanged, check};

}  // namespace ownerguard
