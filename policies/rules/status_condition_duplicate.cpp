// A list holds each condition once. A controller that appends in place of updating grows the object until etcd refuses
// it, and readers meanwhile take the first, oldest entry. Entries that differ in reason or message report different
// things.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/text.h"
#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

// How many entries repeat another in type, reason and message.
std::map<std::string_view, std::size_t> repeatsByType(const ConditionsByType& conditions) {
  std::set<std::array<std::string_view, 3>> seen;
  std::map<std::string_view, std::size_t> repeats;
  conditions.list().forEachItem([&](Value entry) {
    const std::string_view type = entry["type"].text();
    repeats[type] += seen.insert({type, entry["reason"].text(), entry["message"].text()}).second ? 0 : 1;
  });
  return repeats;
}

std::optional<Fault> checkStatusConditionDuplicate(const RuleInput& input) {
  for (const ConditionList& list : input.conditions.lists()) {
    const auto grows = [&](const ConditionsByType::Entry& entry) {
      const ConditionsByType::Entry* const stored = entry.count > 1 ? list.before.find(entry.type) : nullptr;
      return entry.count > (stored == nullptr ? 1 : stored->count);
    };
    if (list.isEmbedded || std::ranges::none_of(list.after, grows)) {
      continue;
    }
    auto before = repeatsByType(list.before);
    auto after = repeatsByType(list.after);
    for (const ConditionsByType::Entry& entry : list.after) {
      if (grows(entry) && after[entry.type] > before[entry.type]) {
        return Fault{
            fmt::format("{} holds the type {} {} times; Kubernetes stores them all, and readers see only the first",
                        list.path, inQuotes(entry.type), entry.count),
            "Update it in place"};
      }
    }
  }
  return {};
}

}  // namespace

const Rule kStatusConditionDuplicate{"status-condition-duplicate", "A list holds each condition once.", Mode::warn,
                                     Trigger::statusChanged, checkStatusConditionDuplicate};

}  // namespace ownerguard
