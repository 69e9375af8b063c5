#pragma once

#include <cstdlib>
#include <string>

namespace ownerguard {

// The variable's value, or "".
inline std::string environment(const char* name) {
  const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets variables.
  return value != nullptr ? value : "";
}

}  // namespace ownerguard
