#pragma once

#include <memory>
#include <string>
#include <vector>

#include "policies/rulebook.h"

namespace ownerguard {

// The SETTINGS flags that every command takes. They win over the settings file.
struct SettingsFlags {
  std::string config{};
  std::vector<std::string> policies{};
  std::vector<std::string> modes{};    // NAME=MODE
  std::vector<std::string> repairs{};  // NAME=on|off
  std::vector<std::string> restoreUsers{};
  bool observe = false;
  bool strict = false;
  std::string ownNamespace{};  // No flag: where the server runs, if that is known.
};

// The text of every file that the flags lead to.
struct ConfigurationFiles {
  Source settings{};
  std::vector<Source> policies{};

  bool operator==(const ConfigurationFiles&) const = default;
};

// All three throw InputError.
ConfigurationFiles readConfiguration(const SettingsFlags& flags);
std::vector<Policy> loadPolicies(const ConfigurationFiles& files);
std::shared_ptr<const Rulebook> makeRulebook(const SettingsFlags& flags, const ConfigurationFiles& files);

}  // namespace ownerguard
