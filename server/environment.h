#pragma once

#include <unistd.h>

#include <cstdlib>
#include <map>
#include <string>

namespace ownerguard {

// The variable's value, or "".
inline std::string environment(const char* name) {
  const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets variables.
  return value != nullptr ? value : "";
}

inline std::map<std::string, std::string> wholeEnvironment() {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    variables.emplace(text.substr(0, text.find('=')), text.substr(text.find('=') + 1));
  }
  return variables;
}

}  // namespace ownerguard
