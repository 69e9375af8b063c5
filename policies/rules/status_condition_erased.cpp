// An apply keeps the conditions that other managers wrote. Most CRDs declare no key for their conditions, so the list
// is one field, and a forced apply replaces all of it: whatever another writer added since the applier's read is lost.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "policies/model/managed_fields.h"
#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

std::vector<std::string> typesDroppedFrom(const ChangedField& field) {
  std::vector<std::string> types;
  if (field.path.ends_with(".conditions") || field.path.ends_with("Conditions")) {
    std::ranges::transform(ConditionsByType(field.before).typesMissingFrom(ConditionsByType(field.after)),
                           std::back_inserter(types), inQuotes);
  }
  return types;
}

std::optional<Fault> checkStatusConditionErased(const RuleInput& input) {
  const Write& write = input.write;
  const std::string_view writer = write.options["fieldManager"].text();
  const Value sent = write.object["metadata"]["managedFields"];
  const std::vector<Value> entries = writer.empty() ? std::vector<Value>() : sent.items();
  const auto isWriter = [&](Value entry) { return entry["manager"].text() == writer; };
  const auto isApplier = [&](Value entry) { return isWriter(entry) && entry["operation"].text() == "Apply"; };
  if (std::ranges::none_of(entries, isApplier)) {
    return {};
  }
  // A review does not say that it is an apply, but managedFields are computed before admission.
  std::set<std::string> applied;
  forEachChangedField(sent, write, [&](const ChangedField& field) {
    if (std::ranges::any_of(field.owners, [&](std::size_t owner) { return isApplier(entries[owner]); })) {
      applied.insert(field.path);
    }
  });

  const Value stored = write.oldObject["metadata"]["managedFields"];
  const std::vector<Value> earlier = stored.items();
  std::optional<Fault> fault;
  forEachChangedField(stored, write, [&](const ChangedField& field) {
    // A manager that has a share in the list has seen all that is in it.
    const bool isAnothers = std::ranges::none_of(field.owners, [&](std::size_t one) { return isWriter(earlier[one]); });
    if (const auto types = typesDroppedFrom(field); isAnothers && applied.contains(field.path) && !types.empty()) {
      fault = Fault{
          fmt::format("this forced apply drops {} from {}, which {} wrote last; Kubernetes replaces the whole list",
                      firstFew(types), field.path, inQuotes(earlier[field.owners.front()]["manager"].text())),
          "Apply with the resourceVersion that was read, or make the list a map by `type` in the CRD"};
    }
  });
  return fault;
}

}  // namespace

const Rule kStatusConditionErased{.name = "status-condition-erased",
                                  .description = "A forced apply keeps the conditions that another manager wrote.",
                                  .defaultMode = Mode::warn,
                                  .trigger = Trigger::statusChanged,
                                  .check = checkStatusConditionErased,
                                  .isNotice = true,
                                  .reservesName = false};

}  // namespace ownerguard
