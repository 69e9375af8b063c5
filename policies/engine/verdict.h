#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "policies/model/evidence.h"
#include "policies/model/finding.h"

namespace ownerguard {

struct Verdict {
  std::vector<Finding> findings{};
  // These two come only from the mutating phase, and never beside a denial.
  std::optional<Owners> repairedOwners{};
  std::optional<std::string> restoredLabel{};  // The value that the protect label gets back.
  LookupTally lookups{};
  std::vector<std::string> remarks{};  // Warnings for the writer that are no findings.

  std::vector<DoomedClaim> doomed{};

  bool denied() const { return std::ranges::count(findings, Mode::deny, &Finding::mode) > 0; }
};

}  // namespace ownerguard
