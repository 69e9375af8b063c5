#pragma once

#include <optional>
#include <vector>

#include "policies/model/evidence.h"
#include "policies/model/finding.h"
#include "policies/rulebook.h"

namespace ownerguard {

struct Verdict {
  std::vector<Finding> findings{};
  std::optional<Owners> repairedOwners{};  // Only from the mutating phase, and never beside a denial.
  LookupTally lookups{};
  std::vector<std::string> remarks{};  // Warnings for the writer that are no findings.

  bool denied() const;
};

// Judges a write as one of the two webhooks. It changes nothing but the write's history, so any number of threads may
// share the rulebook.
Verdict judge(const Rulebook& rulebook, Phase phase, Write write, Lookup& lookup);

}  // namespace ownerguard
