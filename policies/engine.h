#pragma once

#include <optional>
#include <vector>

#include "policies/model/evidence.h"
#include "policies/model/finding.h"
#include "policies/rulebook.h"

namespace ownerguard {

struct Verdict {
  std::vector<Finding> findings{};
  // These two come only from the mutating phase, and never beside a denial.
  std::optional<Owners> repairedOwners{};
  std::optional<std::string> restoredLabel{};  // The value that the protect label gets back.
  LookupTally lookups{};
  std::vector<std::string> remarks{};  // Warnings for the writer that are no findings.

  bool denied() const;
};

// Judges a write as one of the two webhooks. It changes nothing but the write's history, so any number of threads may
// share the rulebook.
Verdict judge(const Rulebook& rulebook, Phase phase, Write write, Lookup& lookup);

}  // namespace ownerguard
