#include "policies/model/repair.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace ownerguard {
namespace {

// Promotes the owner's reference if there is one. Otherwise it takes the place of what was dropped.
void addOwner(Owners& owners, OwnerReference added, std::size_t position) {
  const auto existing = std::ranges::find_if(owners, [&](const OwnerReference& owner) {
    return owner.uid == added.uid && owner.name == added.name && owner.is(added.groupKind());
  });
  if (existing != owners.end()) {
    existing->controller = added.isController() ? added.controller : existing->controller;
    return;
  }
  added.blockOwnerDeletion.reset();
  owners.insert(owners.begin() + static_cast<std::ptrdiff_t>(std::min(position, owners.size())), added);
}

std::string explain(const Edit& edit) {
  std::vector<std::string> steps;
  if (!edit.drop.empty()) {
    steps.push_back("removed the reference to " + describe(edit.drop));
  }
  if (edit.add) {
    steps.push_back("made " + edit.add->describe() + (edit.add->isController() ? " the controller" : " an owner"));
  }
  return join(steps, " and ");
}

}  // namespace

Repair planRepair(const Write& write, const Edit& edit, Evidence& evidence) {
  const std::set<OwnerReference> dropped(edit.drop.begin(), edit.drop.end());
  Owners owners;
  std::size_t firstGap = write.owners.size();
  for (const OwnerReference& owner : write.owners) {
    if (dropped.contains(owner)) {
      firstGap = std::min(firstGap, owners.size());
    } else {
      owners.push_back(owner);
    }
  }
  if (edit.add) {
    addOwner(owners, *edit.add, firstGap);
  } else if (!owners.empty()) {
    const auto remaining = evidence.resolve(owners, write.ns, Freshness::fresh);
    const auto any = [&](OwnerState state) { return std::ranges::count(remaining, state, &ResolvedOwner::state) > 0; };
    if (!any(OwnerState::live)) {
      return any(OwnerState::unknown)
                 ? Repair{Repair::Outcome::undecided, "the remaining owners could not be read"}
                 : Repair{Repair::Outcome::impossible, "no live owner would remain (" + describe(owners) + ")"};
    }
  }
  return {Repair::Outcome::possible, explain(edit), std::move(owners)};
}

}  // namespace ownerguard
