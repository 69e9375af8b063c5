#pragma once

#include <memory>
#include <string>
#include <vector>

#include "policies/policy_source.h"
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

// The settings file and the sources of policies, as they were at one moment.
struct Configuration {
  Source settings{};
  PolicySources sources{};  // The packs, and then the user's files.

  const std::vector<Source>& policyFiles() const { return sources.back()->texts(); }
  bool operator==(const Configuration& other) const;
};

// Both throw InputError.
Configuration readConfiguration(const SettingsFlags& flags);
std::shared_ptr<const Rulebook> makeRulebook(const SettingsFlags& flags, const Configuration& configuration);

}  // namespace ownerguard
