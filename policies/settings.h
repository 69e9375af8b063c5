#pragma once

#include <string>
#include <vector>

#include "policies/model/finding.h"
#include "policies/scope.h"

namespace ownerguard {

// A change to one rule or policy. `origin` is the flag, or the file and line, that an error names.
template <typename Setting>
struct Override {
  std::string name;
  Setting value;
  std::string origin;
};

struct Settings {
  std::vector<Override<Mode>> modes{};  // The last one for a name wins.
  std::vector<Override<bool>> repairs{};
  std::vector<std::string> restoreUsers{};  // Each may end in `*`.
  bool observe = false;
  bool strict = false;
  Scope scope{};
};

}  // namespace ownerguard
