#pragma once

#include "base/yaml.h"

namespace ownerguard {

// Sets the type and value of an unquoted scalar from its text, by the YAML 1.1 rules that kubectl and Helm follow.
void typePlainScalar(YamlNode& node);

}  // namespace ownerguard
