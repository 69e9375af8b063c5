#pragma once

#include <string>
#include <vector>

#include "policies/engine.h"

namespace ownerguard {

struct FixPlan {
  Owners owners;
  std::vector<std::string> steps;
};

// The references that a stored object should have. No step leaves it collectable, and its last dead reference only
// goes if that is asked for: the garbage collector was meant to delete such an object.
FixPlan planFix(const Rulebook& rulebook, Write stored, Lookup& lookup, bool removeLastDeadOwner);

}  // namespace ownerguard
