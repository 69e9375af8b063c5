#include "server/tools/audit/fix.h"

#include <algorithm>
#include <ostream>

#include "base/text.h"
#include "policies/graph/ancestors.h"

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
      if (const AncestorSearch cycle = findCycleThrough(*found.object, stored, evidence);
          cycle.through || !cycle.isComplete) {
        continue;
      }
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

void Fix::print(std::ostream& out) const {
  out << "fix for " << subject.locate() << ": " << printable(outcome(), 2048) << '\n';
  for (const std::string& step : steps) {
    out << "    " << printable(step, 2048) << '\n';
  }
  printDiff(out, before, after);
}

void PlannedCluster::note(const Write& stored, const Owners& planned) {
  if (Owners added = difference(planned, stored.owners); !added.empty()) {
    addedByUid_.emplace(stored.uid(), std::move(added));
  }
}

std::vector<ObjectAnswer> PlannedCluster::find(const std::vector<ObjectQuery>& queries) {
  std::vector<ObjectAnswer> answers = lookup_.find(queries);
  for (ObjectAnswer& answer : answers) {
    if (const auto added = answer.object ? addedByUid_.find(answer.object->self.uid) : addedByUid_.end();
        added != addedByUid_.end()) {
      auto planned = std::make_shared<StoredObject>(*answer.object);
      planned->owners.insert(planned->owners.end(), added->second.begin(), added->second.end());
      answer.object = std::move(planned);
    }
  }
  return answers;
}

FixPlan FixPlanner::plan(const Write& stored) {
  FixPlan result = planAlone(stored);
  cluster_.note(stored, result.owners);
  return result;
}

FixPlan FixPlanner::planAlone(Write stored) {
  Evidence evidence(cluster_);
  std::vector<std::string> steps;
  if (stored.object["metadata"]["deletionTimestamp"].isSet() || rulebook_.settings().observe) {
    return {stored.owners, steps};
  }
  if (rulebook_.isOn(kOwnerKindUnknown)) {
    moveToServedVersions(stored, evidence, steps);
  }
  if (rulebook_.isOn(kOwnerSelf)) {
    Edit edit{stored.owners};
    std::erase_if(edit.drop, [&](const OwnerReference& owner) { return owner.uid != stored.uid(); });
    drop(kOwnerSelf, edit, stored, evidence, steps);
  }
  const Edit dead = rulebook_.isOn(kOwnerMissing) ? dropDeadOwners(stored, evidence).value_or(Edit()) : Edit();
  if (dead.drop.size() < stored.owners.size() || removeLastDeadOwner_) {
    drop(kOwnerMissing, dead, stored, evidence, steps);
  }
  const Verdict verdict = judge(rulebook_, Phase::mutating, stored, cluster_);
  // A policy may forbid the very reference that is dead, and that one must still not go unasked.
  const bool keepsLastDead = !removeLastDeadOwner_ && !dead.drop.empty() && dead.drop == stored.owners;
  if (!verdict.repairedOwners || (keepsLastDead && difference(dead.drop, *verdict.repairedOwners) == dead.drop)) {
    return {stored.owners, steps};
  }
  std::ranges::transform(verdict.findings, std::back_inserter(steps), &Finding::message);
  return {*verdict.repairedOwners, steps};
}

}  // namespace ownerguard
