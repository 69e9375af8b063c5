#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "policies/engine/rulebook.h"
#include "policies/engine/verdict.h"

namespace ownerguard {

// One write, and what the steps of judging it share.
struct Judgement {
  Judgement(const Rulebook& inForce, Write&& sent, Lookup& lookup);
  Judgement(const Judgement&) = delete;
  Judgement& operator=(const Judgement&) = delete;

  // A policy that only audits has no bearing on the others.
  ClauseInput inputFor(const Policy& policy);
  bool isExempt(const StoredObject& object) const;

  const Rulebook& rulebook;
  Write write;  // With the repairs made so far.
  Evidence evidence;
  const Answer<Document> scaledSet;                    // For a write through /scale, what stands in its objects' place.
  std::vector<std::pair<BoundRule, Doubt>> undecided;  // They match unless their Namespace says otherwise.
  const std::vector<BoundRule> matched;                // Those of policies that only audit come last.
  const Modes modes{rulebook.settings(), write, matched};
  std::vector<const PolicyRule*> applicable;  // Those that match and are not off.
  std::size_t enforced = 0;                   // How many of them do more than audit.
  std::unique_ptr<DeletionSearch> search;     // Set for a write that deletes.
};

// The steps.

// Changes the write, and returns a finding for each change. Only those that are made, or only those that are withheld.
std::vector<Finding> repair(Judgement& judgement, Withheld which);
void checkBuiltIns(Judgement& judgement, Phase phase, Verdict& verdict);
void checkPolicies(Judgement& judgement, Phase phase, Verdict& verdict);

}  // namespace ownerguard
