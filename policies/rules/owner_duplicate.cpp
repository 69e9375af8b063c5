// One UID appears once. The API server merges identical references but stores ones that differ, and the list is keyed
// by UID, so later patches treat them as one.

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

std::map<std::string, int> countByUid(const Owners& owners) {
  std::map<std::string, int> counts;
  for (const OwnerReference& owner : withoutIdentical(owners)) {
    ++counts[owner.uid];
  }
  return counts;
}

std::optional<Fault> checkOwnerDuplicate(const RuleInput& input) {
  if (input.write.owners.size() < 2) {
    return {};
  }
  auto before = countByUid(input.write.oldOwners);
  auto after = countByUid(input.write.owners);
  for (const OwnerReference& owner : input.write.owners) {
    if (after[owner.uid] > std::max(1, before[owner.uid])) {
      return Fault{fmt::format("the UID of {} is listed twice; Kubernetes stores both, but patches treat them as one",
                               owner.describe()),
                   "Keep one reference"};
    }
  }
  return {};
}

// Where one UID is the controller twice, it keeps the reference that the write brings.
std::optional<Mending> dropRepeatedController(const Write& write, Evidence& evidence) {
  Owners controllers = withoutIdentical(write.owners);
  std::erase_if(controllers, [](const OwnerReference& owner) { return !owner.isController(); });
  if (controllers.size() < 2 || countByUid(controllers).size() > 1) {
    return {};
  }
  const auto brought = std::ranges::find_if(controllers.rbegin(), controllers.rend(), [&](const OwnerReference& owner) {
    return std::ranges::count(write.oldOwners, owner) == 0;
  });
  const OwnerReference kept = brought == controllers.rend() ? controllers.back() : *brought;
  std::erase(controllers, kept);
  Repair repair = planRepair(write, {controllers}, evidence);
  repair.explanation = "kept only the reference that this write brings";
  return Mending{controllers.front().describe() + " is the controller twice, which Kubernetes refuses", repair};
}

}  // namespace

const Rule kOwnerDuplicate{.name = "owner-duplicate",
                           .description = "One UID appears once among the owners.",
                           .defaultMode = Mode::warn,
                           .trigger = Trigger::ownersChanged,
                           .check = checkOwnerDuplicate,
                           .repair = RuleRepair{Trigger::severalControllers, dropRepeatedController}};

}  // namespace ownerguard
