#pragma once

#include <string>
#include <vector>

#include "base/yaml.h"
#include "policies/settings.h"

namespace ownerguard {

struct SettingsFile {
  struct PolicyPath {
    std::string path;  // As written: a relative one starts at the settings file.
    std::string origin;
  };

  Settings settings{};
  std::vector<PolicyPath> policyPaths{};
};

// The keys that a settings file shares with a test case. Both throw InputError.
Settings readSettings(const Field& document);
SettingsFile loadSettings(const Source& source);

}  // namespace ownerguard
