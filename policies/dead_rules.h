#pragma once

#include <string>
#include <vector>

#include "policies/model/lookup.h"
#include "policies/rulebook.h"

namespace ownerguard {

// The parts of users' policies and exceptions that can never take effect, each with its file, line and field. `kinds`
// is only asked about kinds, and what it does not know passes.
std::vector<std::string> findDeadRules(const Rulebook& rulebook, Lookup& kinds);

}  // namespace ownerguard
