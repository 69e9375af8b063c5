// A list holds each condition type once. A controller that appends in place of updating grows the object until etcd
// refuses it, and readers meanwhile take the first, oldest entry.

#include <fmt/format.h>

#include "policies/model/conditions.h"
#include "policies/model/text.h"
#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

std::optional<Fault> check(const RuleInput& input) {
  for (const ConditionList& list : conditionLists(input.write.oldObject["status"], input.write.object["status"])) {
    for (const auto& [type, entries] : list.after) {
      const auto stored = list.before.find(type);
      if (entries.size() > (stored == list.before.end() ? 1 : stored->second.size())) {
        return Fault{
            fmt::format("{} holds the type {} {} times; Kubernetes stores them all, and readers see only the first. "
                        "Update it in place",
                        list.path, inQuotes(type), entries.size())};
      }
    }
  }
  return {};
}

}  // namespace

const Rule kStatusConditionDuplicate{"status-condition-duplicate", "A list holds each condition type once.", Mode::warn,
                                     Trigger::statusChanged, check};

}  // namespace ownerguard
