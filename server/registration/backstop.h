#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "policies/engine/rulebook.h"
#include "server/registration/configurations.h"

namespace ownerguard {

// The admission policies with which the API server itself refuses to delete a protected object or to drop its label, so
// that the data stays while ownerguard is down, late, not asked or gone.
struct Backstop {
  struct Object {
    std::string path;
    Json whole;
  };

  std::vector<Object> objects{};  // Each ValidatingAdmissionPolicy is followed by its bindings.
  // The policies that it leaves out, and `protected` where the settings alone are too much for it.
  std::vector<std::string> tooLarge{};

  static Backstop of(const Rulebook& rulebook, const std::string& name = "ownerguard");
};

// Adds to a policy's spec what the stored one refuses in the name of these rules, and returns whether there is any.
bool keepValidations(Json& spec, Value storedSpec, const std::vector<std::string>& rules);
// Adds to a binding's spec the resources that the stored one is about.
void keepResources(Json& spec, Value storedSpec);

// The webhook configurations, the backstop and the trash's gate, as JSON.
std::vector<std::string> manifestsOf(const Rulebook& rulebook, const Endpoint& endpoint);

}  // namespace ownerguard
