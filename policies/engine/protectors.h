#pragma once

#include <string>
#include <vector>

#include "policies/engine/rulebook.h"

namespace ownerguard {

// Whether a `protect` rule protects what it matches, and does not merely report.
bool isProtecting(const BoundRule& bound);
// Whether the backstop can state the rule exactly. It leaves out any other.
bool fitsBackstop(const PolicyRule& rule);

struct Protector {
  std::string name;  // Of the rule or the policy.
  bool hasBackstop;  // The API server refuses the object's own DELETE, even while ownerguard is down.
};
// What protects the object. Its metadata is enough, unless a `protect` rule has `when`.
std::vector<Protector> protectorsOf(const Rulebook& rulebook, const StoredObject& object, Value content,
                                    Evidence& evidence);

}  // namespace ownerguard
