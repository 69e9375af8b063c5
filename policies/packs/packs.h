#pragma once

#include <vector>

#include "base/yaml.h"

namespace ownerguard {

// The policies.yaml of every folder here, embedded by the build.
std::vector<Source> packFiles();

// The cases.yaml of every pack and of the built-in rules, which `explain` takes its examples from.
std::vector<Source> exampleSources();

}  // namespace ownerguard
