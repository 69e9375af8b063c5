#pragma once

#include <memory>
#include <string>
#include <vector>

#include "policies/engine/rulebook.h"
#include "policies/load/policy_objects.h"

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
  bool hasNoGate = false;      // Nor this: a server that registers itself keeps no trash.
};

// The settings file and the sources of policies, as they were at one moment.
struct Configuration {
  Source settings{};
  std::shared_ptr<const PolicySource> files{};
  std::shared_ptr<const PolicyObjects> objects{};  // Null where no cluster's have been read.

  // For one name, a file beats an object beats a pack. Throws InputError.
  PolicySet load() const;
  // Of the settings and the files.
  bool operator==(const Configuration& other) const {
    return settings == other.settings && files->texts() == other.files->texts();
  }
};

// What becomes of a setting or an exception that names no rule and no policy. Where a cluster is read, it may be the
// name of a policy object that was deleted or cannot be read: only what looks like a typo of another name is refused.
enum class UnknownNames { refused, refusedIfMistyped, ignored };

// Both throw InputError. A rulebook holds the exceptions that have not expired when it is made.
Configuration readConfiguration(const SettingsFlags& flags);
std::shared_ptr<const Rulebook> makeRulebook(const SettingsFlags& flags, const Configuration& configuration,
                                             UnknownNames unknown = UnknownNames::refused);

}  // namespace ownerguard
