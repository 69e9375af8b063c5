#pragma once

#include "policies/engine/rulebook.h"
#include "policies/engine/verdict.h"

namespace ownerguard {

// Judges a write as one of the two webhooks. It changes nothing but the write's history, so any number of threads may
// share the rulebook.
Verdict judge(const Rulebook& rulebook, Phase phase, Write write, Lookup& lookup);

}  // namespace ownerguard
