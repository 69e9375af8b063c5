#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "base/yaml.h"
#include "policies/load/scope.h"
#include "policies/model/finding.h"
#include "policies/trash/forecast.h"

namespace ownerguard {

// A change to one rule or policy. `origin` is the flag, or the file and line, that an error names.
template <typename Setting>
struct Override {
  std::string name;
  Setting value;
  std::string origin;
};

// The namespaces that are named or selected. An empty selector selects none.
struct NamespaceSet {
  std::vector<std::string> names{};  // Each may end in `*`.
  Selector selector{};

  // Whether the object is one of them, or in one. Not where its Namespace cannot be read.
  bool holds(const GroupKind& kind, const std::string& ns, Value object, Evidence& evidence) const;
};

struct Settings {
  std::vector<Override<Mode>> modes{};  // The last one for a name wins.
  std::vector<Override<bool>> repairs{};
  std::vector<std::string> restoreUsers{};  // Each may end in `*`.
  std::vector<Override<bool>> enforced{};   // In spite of `observe`.
  NamespaceSet enforcedIn{};                // Likewise.
  std::vector<Exception> exceptions{};      // Those that have not expired.
  std::vector<Override<bool>> dangling{};   // Taken out of the lists above, as they name a policy that is not there.
  bool observe = false;
  bool strict = false;
  Scope scope{};
  TrashSettings trash{};

  bool keepsTrash() const { return !observe && trash.enabled != false; }
  TrashSettings trashInForce() const { return {keepsTrash() ? trash.enabled : false, trash.terms}; }

  bool observes(std::string_view name) const {
    return observe && std::ranges::count(enforced, name, &Override<bool>::name) == 0;
  }

  // Whether a finding's mode can depend on its Namespace's labels.
  bool selectsNamespaces() const {
    return !enforcedIn.selector.requirements.empty() || std::ranges::any_of(exceptions, [](const Exception& one) {
      return !one.match.namespaceSelector.requirements.empty();
    });
  }

  // Takes on what a later source says, except for its scope and exceptions.
  void overrideWith(const Settings& later) {
    modes.insert(modes.end(), later.modes.begin(), later.modes.end());
    repairs.insert(repairs.end(), later.repairs.begin(), later.repairs.end());
    restoreUsers.insert(restoreUsers.end(), later.restoreUsers.begin(), later.restoreUsers.end());
    enforced.insert(enforced.end(), later.enforced.begin(), later.enforced.end());
    if (!later.enforcedIn.names.empty() || !later.enforcedIn.selector.requirements.empty()) {
      enforcedIn = later.enforcedIn;
    }
    if (later.trash.enabled) {
      trash = later.trash;
    }
    if (later.observe || later.strict) {
      observe = later.observe;
      strict = later.strict;
    }
  }
};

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
