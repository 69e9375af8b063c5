#pragma once

#include <string_view>
#include <vector>

#include "policies/format/policy.h"

namespace ownerguard {

// Reads the clause that a rule holds under `key`.
struct ClauseReader {
  std::string_view key;
  Clause (*read)(const Field& field, const Match& match);
};

const std::vector<ClauseReader>& ownerClauseReaders();
const std::vector<ClauseReader>& statusClauseReaders();

// Both kinds of policy have these two, each for its own built-in rules.
Clause readRaise(const Field& field, bool isAboutStatus);
Clause readLower(const Field& field, bool isAboutStatus);

}  // namespace ownerguard
