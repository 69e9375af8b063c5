#pragma once

#include <string>

#include "base/yaml.h"

namespace ownerguard {

// Throws InputError with the path and the system's reason.
Source readFile(const std::string& path);

// The YAML and JSON files under a directory, in order; or the path itself. Throws InputError.
std::vector<std::string> filesIn(const std::string& path);

// `path` as seen from the directory that holds `file`. An absolute one is unchanged.
std::string besideFile(const std::string& file, const std::string& path);

}  // namespace ownerguard
