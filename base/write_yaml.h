#pragma once

#include <string>

#include "base/value.h"

namespace ownerguard {

// One YAML document that kubectl reads as this value, ending in a newline.
std::string writeYaml(Value value);

}  // namespace ownerguard
