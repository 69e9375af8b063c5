#include "server/graph/fix.h"

#include <algorithm>

namespace ownerguard {
namespace {

// Only to an owner that is there: under a served version a dead reference would get the object collected.
void moveToServedVersions(Write& stored, Evidence& evidence, std::vector<std::string>& steps) {
  for (OwnerReference& owner : stored.owners) {
    if (evidence.kindProblem(owner, stored.ns) != OwnerState::notServed) {
      continue;
    }
    const ObjectAnswer found = evidence.findNamed({std::string(owner.group()), owner.kind}, stored.ns, owner.name);
    if (found.object && found.object->self.uid == owner.uid && !found.object->terminating &&
        found.object->self.apiVersion != owner.apiVersion) {
      owner.apiVersion = found.object->self.apiVersion;
      steps.push_back("ownerguard owner-kind-unknown: moved the reference to " + owner.describe() + " to " +
                      owner.apiVersion);
    }
  }
}

void drop(const Rule& rule, const Edit& edit, Write& stored, Evidence& evidence, std::vector<std::string>& steps) {
  Repair repair = edit.drop.empty() ? Repair() : planRepair(stored, edit, evidence);
  if (repair.outcome == Repair::Outcome::possible) {
    stored.owners = std::move(repair.owners);
    steps.push_back("ownerguard " + std::string(rule.name) + ": " + repair.explanation);
  }
}

}  // namespace

FixPlan planFix(const Rulebook& rulebook, Write stored, Lookup& lookup, bool removeLastDeadOwner) {
  Evidence evidence(lookup);
  std::vector<std::string> steps;
  if (stored.object["metadata"]["deletionTimestamp"].isSet() || rulebook.settings().observe) {
    return {stored.owners, steps};
  }
  if (rulebook.isOn(kOwnerKindUnknown)) {
    moveToServedVersions(stored, evidence, steps);
  }
  if (rulebook.isOn(kOwnerSelf)) {
    Edit edit{stored.owners};
    std::erase_if(edit.drop, [&](const OwnerReference& owner) { return owner.uid != stored.uid(); });
    drop(kOwnerSelf, edit, stored, evidence, steps);
  }
  const Edit dead = rulebook.isOn(kOwnerMissing) ? dropDeadOwners(stored, evidence).value_or(Edit()) : Edit();
  if (dead.drop.size() < stored.owners.size() || removeLastDeadOwner) {
    drop(kOwnerMissing, dead, stored, evidence, steps);
  }
  const Verdict verdict = judge(rulebook, Phase::mutating, stored, lookup);
  // A policy may forbid the very reference that is dead, and that one must still not go unasked.
  const bool keepsLastDead = !removeLastDeadOwner && !dead.drop.empty() && dead.drop == stored.owners;
  if (!verdict.repairedOwners || (keepsLastDead && difference(dead.drop, *verdict.repairedOwners) == dead.drop)) {
    return {stored.owners, steps};
  }
  std::ranges::transform(verdict.findings, std::back_inserter(steps), &Finding::message);
  return {*verdict.repairedOwners, steps};
}

}  // namespace ownerguard
