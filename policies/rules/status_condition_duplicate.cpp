// A list holds each condition type once. A controller that appends in place of updating grows the object until etcd
// refuses it, and readers meanwhile take the first, oldest entry.

#include <fmt/format.h>

#include "policies/model/text.h"
#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

std::optional<Fault> check(const RuleInput& input) {
  for (const ConditionList& list : input.conditions.lists()) {
    for (const auto& [type, condition, count] : list.after) {
      const ConditionsByType::Entry* const stored = list.before.find(type);
      if (count > (stored == nullptr ? 1 : stored->count)) {
        return Fault{
            fmt::format("{} holds the type {} {} times; Kubernetes stores them all, and readers see only the first. "
                        "Update it in place",
                        list.path, inQuotes(type), count)};
      }
    }
  }
  return {};
}

}  // namespace

const Rule kStatusConditionDuplicate{"status-condition-duplicate", "A list holds each condition type once.", Mode::warn,
                                     Trigger::statusChanged, check};

}  // namespace ownerguard
