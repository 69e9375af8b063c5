#pragma once

#include <vector>

#include "policies/format/yaml.h"

namespace ownerguard {

// The policies.yaml of every folder here, embedded by the build.
std::vector<Source> packSources();

}  // namespace ownerguard
