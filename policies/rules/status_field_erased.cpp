// A status write keeps the fields that other managers wrote. An update replaces the whole status, so a controller with
// an older type or an older copy drops them without noticing.

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "policies/model/conditions.h"
#include "policies/model/managed_fields.h"
#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

constexpr std::size_t kShown = 2;

// What the write drops of one manager's fields.
struct Loss {
  std::vector<std::string> first{};
  std::size_t count = 0;
};

std::vector<std::string> erasedAt(const ChangedField& field) {
  if (field.before.isSet() && !field.after.isSet()) {
    return {field.path};
  }
  std::vector<std::string> paths;
  if (field.after.isList() && field.before.isList()) {
    // Most CRDs declare no key for their conditions, so a manager owns the list as one field.
    for (const std::string_view type : ConditionsByType(field.before).typesMissingFrom(ConditionsByType(field.after))) {
      paths.push_back(fmt::format("{}[type={}]", field.path, printable(type)));
    }
  }
  return paths;
}

std::map<std::string_view, Loss> lossesByManager(const Write& write) {
  const Value managedFields = write.oldObject["metadata"]["managedFields"];
  std::vector<std::string_view> managers;
  managedFields.forEachItem([&](Value entry) { managers.push_back(entry["manager"].text()); });
  std::map<std::string_view, Loss> losses;
  forEachChangedField(managedFields, write, [&](const ChangedField& field) {
    const std::vector<std::string> paths = erasedAt(field);
    if (paths.empty()) {
      return;
    }
    for (const std::size_t owner : field.owners) {
      Loss& loss = losses[managers[owner]];
      std::copy_n(paths.begin(), std::min(paths.size(), kShown - loss.first.size()), std::back_inserter(loss.first));
      loss.count += paths.size();
    }
  });
  return losses;
}

std::optional<Fault> checkStatusFieldErased(const RuleInput& input) {
  const Write& write = input.write;
  auto erased = lossesByManager(write);
  if (erased.empty() || !write.object["status"].isMap()) {
    return {};
  }
  const std::string_view writer = statusWriter(write);
  erased.erase(writer);
  // A writer that cannot be identified may be any one of the managers.
  if (erased.size() < (writer.empty() ? 2 : 1)) {
    return {};
  }
  const auto& [manager, loss] = *erased.begin();
  return Fault{fmt::format("this write drops {}, which {} wrote; Kubernetes stores it without a word",
                           firstOf(loss.first, loss.count), inQuotes(manager)),
               "Patch or apply only your own fields"};
}

}  // namespace

const Rule kStatusFieldErased{"status-field-erased", "A status write keeps the fields that other managers wrote.",
                              Mode::audit, Trigger::statusChanged, checkStatusFieldErased};

}  // namespace ownerguard
