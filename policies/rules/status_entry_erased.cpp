// Controllers that share a status list, as Gateway API's do `parents` and `ancestors`, each sign their entries with a
// controllerName and leave the others' alone. The list is atomic, so managedFields cannot tell whose an entry is.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/member_index.h"
#include "base/text.h"
#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

constexpr int kMaxDepth = 3;

// The digests of each controller's entries.
using Entries = std::map<std::string_view, std::multiset<std::uint64_t>>;

Entries entriesIn(Value list) {
  Entries entries;
  list.forEachItem([&](Value item) {
    if (const std::string_view controller = item["controllerName"].text(); !controller.empty()) {
      entries[controller].insert(item.digest());
    }
  });
  return entries;
}

std::optional<Fault> checkList(Entries before, Entries after, const std::string& path) {
  // Who removes its own entry leaves the others' alone. So the writer is one that has a new or a changed entry.
  const auto writer = std::ranges::find_if(after, [&](const auto& entry) {
    const auto found = before.find(entry.first);
    return found == before.end() || !std::ranges::includes(found->second, entry.second);
  });
  if (writer == after.end()) {
    return {};
  }
  for (const auto& [controller, entries] : before) {
    if (controller != writer->first && after[controller].size() < entries.size()) {
      return Fault{fmt::format("{} writes its entry in {} and erases that of {}. Kubernetes stores the list as sent",
                               inQuotes(writer->first), path, inQuotes(controller)),
                   "Keep the entries of every other controllerName"};
    }
  }
  return {};
}

// Depth first. Few statuses have such a list, so nothing is built on the way to one.
std::optional<Fault> search(Value before, MemberIndex after, std::vector<std::string_view>& keys) {
  std::optional<Fault> fault;
  before.forEachMember([&](std::string_view key, Value value) {
    if (fault || !(value.isList() || value.isMap())) {
      return;
    }
    keys.push_back(key);
    if (value.isMap() && keys.size() < kMaxDepth) {
      fault = search(value, MemberIndex(after[key]), keys);
    } else if (Entries entries = entriesIn(value); !entries.empty()) {
      fault = checkList(std::move(entries), entriesIn(after[key]),
                        printable(fmt::format("status.{}", fmt::join(keys, "."))));
    }
    keys.pop_back();
  });
  return fault;
}

std::optional<Fault> checkStatusEntryErased(const RuleInput& input) {
  std::vector<std::string_view> keys;
  return search(input.write.oldObject["status"], MemberIndex(input.write.object["status"]), keys);
}

}  // namespace

const Rule kStatusEntryErased{
    .name = "status-entry-erased",
    .description = "A controller that writes its entry in a list keeps those of another controllerName.",
    .defaultMode = Mode::warn,
    .trigger = Trigger::statusChanged,
    .check = checkStatusEntryErased,
    .isNotice = true,
    .reservesName = false};

}  // namespace ownerguard
