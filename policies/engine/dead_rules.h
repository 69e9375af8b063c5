#pragma once

#include <functional>
#include <string>
#include <vector>

#include "policies/engine/rulebook.h"
#include "policies/model/lookup.h"

namespace ownerguard {

using KindFinder = std::function<KindAnswer(const KindQuery&)>;

// The parts of users' policies and exceptions that can never take effect, each with its file, line and field. A kind
// that is not known passes.
std::vector<std::string> findDeadRules(const Rulebook& rulebook, const KindFinder& kinds);

}  // namespace ownerguard
