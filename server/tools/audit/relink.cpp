#include "server/tools/audit/relink.h"

#include <algorithm>

#include "base/text.h"
#include "policies/engine/modes.h"
#include "policies/graph/ancestors.h"
#include "policies/graph/deletion.h"
#include "server/input/writes.h"

namespace ownerguard {
namespace {

// Whether a deletion that is under way will take it, or the collector will for want of a live owner.
Fate fateOf(const StoredObject& object, Evidence& evidence) {
  Deletion nothing(evidence, {.ns = "none"}, {});
  return nothing.fateOf(nothing.add(object));
}

bool mayBeLive(const ResolvedOwner& owner) { return owner.object || owner.state == OwnerState::unknown; }

// The stored references that stay: those that the collector cannot resolve, unless a new one takes their place.
Owners keptOf(const Write& stored, const Owners& added, Evidence& evidence) {
  Owners kept = stored.owners;
  std::erase_if(kept, [&](const OwnerReference& owner) {
    return !evidence.kindProblem(owner, stored.ns) || std::ranges::any_of(added, [&](const OwnerReference& other) {
      return owner.name == other.name && owner.is(other.groupKind());
    });
  });
  return kept;
}

}  // namespace

bool Relinker::isForbidden(const OwnerReference& owner, const Write& stored, Evidence& evidence) const {
  return std::ranges::any_of(rulebook_.rulesFor(stored.kind).selecting(stored.object), [&](const BoundRule& bound) {
    return bound.policy->isEnforced() && bound.rule->clause->forbids(owner) &&
           bound.rule->match.matches(stored, stored.object, evidence);
  });
}

std::variant<OwnerReference, std::string> Relinker::translate(const OwnerReference& saved, const Write& stored,
                                                              Evidence& evidence) {
  const auto namesake = evidence.findNamed(saved.groupKind(), stored.ns, saved.name).object;
  if (!namesake) {
    return saved.describe() + " does not exist";
  }
  const Inventory::Entry* const former = backup_.entry(saved.groupKind(), namesake->ns, saved.name);
  if (former != nullptr && !former->object.self.uid.empty() && former->object.self.uid != saved.uid) {
    return "the reference to " + saved.describe() + " was already dead in the backup";
  }
  OwnerReference owner = saved;
  owner.uid = namesake->self.uid;
  if (evidence.kindProblem(saved, stored.ns)) {
    owner.apiVersion = namesake->self.apiVersion;
  }
  if (fateOf(*namesake, evidence) != Fate::survives) {
    return saved.describe() + " is being deleted, or is about to be";
  }
  if (isForbidden(owner, stored, evidence)) {
    return "a policy forbids " + saved.describe() + " as its owner";
  }
  if (const AncestorSearch cycle = findCycleThrough(*namesake, stored, evidence); cycle.through || !cycle.isComplete) {
    return saved.describe() + (cycle.through ? " depends on it" : " may depend on it");
  }
  return owner;
}

Relinker::Plan Relinker::planWith(const StoredObject& saved, Evidence& evidence) {
  const auto live = evidence.findNamed(saved.self.groupKind(), saved.ns, saved.self.name, true).object;
  if (!live || !isRestored(*live, saved) ||
      std::ranges::any_of(evidence.resolve(live->owners, live->ns, Freshness::fresh), mayBeLive)) {
    return {};
  }
  const Write stored = storedWriteOf(*live, evidence);
  if (isExempt(rulebook_.settings(), stored)) {
    return Skipped{Subject::of(stored), "the settings exempt it"};
  }
  Fix fix{Subject::of(stored), live->owners, {}, {}, live->content};
  Owners added;
  std::vector<std::string> obstacles;
  for (const OwnerReference& reference : saved.owners) {
    const auto result = translate(reference, stored, evidence);
    if (const auto* const owner = std::get_if<OwnerReference>(&result); owner == nullptr) {
      obstacles.push_back(std::get<std::string>(result));
    } else if (!holds(added, owner->uid)) {
      added.push_back(*owner);
    }
  }
  fix.after = keptOf(stored, added, evidence);
  fix.after.insert(fix.after.end(), added.begin(), added.end());
  if (added.empty() || std::ranges::count_if(fix.after, &OwnerReference::isController) > 1) {
    return Skipped{fix.subject, added.empty() ? join(obstacles, "; ") : "it would have two controllers"};
  }
  fix.steps.push_back("ownerguard relink: gave it back to " + describe(added, added.size()));
  std::ranges::transform(obstacles, std::back_inserter(fix.steps),
                         [](const std::string& obstacle) { return "ownerguard relink: left out, as " + obstacle; });
  cluster_.note(stored, fix.after);
  return fix;
}

Relinker::Plan Relinker::plan(const StoredObject& saved) {
  Evidence evidence(cluster_);
  Plan plan = planWith(saved, evidence);
  if (evidence.tally().unknown.empty()) {
    return plan;
  }
  // With only some of its owners back, the object would go too early, and a second run would leave it alone.
  for (const UnknownLookup& unknown : evidence.tally().unknown) {
    unchecked.insert({"objects of kind " + unknown.kind, unknown.why});
  }
  return Skipped{Subject::of(saved), evidence.tally().unknown.front().describe() + " could not be read"};
}

}  // namespace ownerguard
