#pragma once

#include <string>
#include <vector>

#include "server/registration/configurations.h"

namespace ownerguard {

// One of the objects with which the API server itself refuses the DELETE of a protected object, so that the data stays
// while ownerguard is down, late or not asked.
struct BackstopObject {
  std::string path;
  Json whole;
  std::string ownField;  // Of its spec: the one that depends on the policies, if any. An installer owns the others.
};

// A ValidatingAdmissionPolicy that denies and one that warns, each followed by its two bindings. The chart renders the
// same objects, less their own fields.
std::vector<BackstopObject> backstopOf(const Rulebook& rulebook, const std::string& name);

// Whether stored validations refuse anything in the name of one of the policies.
bool holdsForAny(Value validations, const std::vector<std::string>& policies);

// The webhook configurations and then the backstop, as JSON.
std::vector<std::string> manifestsOf(const Rulebook& rulebook, const Endpoint& endpoint);

}  // namespace ownerguard
