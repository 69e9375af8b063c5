#pragma once

#include <memory>
#include <string>
#include <variant>

#include "server/config/configuration.h"

namespace ownerguard {

// Follows the settings and policy files. It compares their text, so it makes no difference whether one is edited,
// renamed over, or swapped by a ConfigMap's symlink. For one thread.
class Reloader {
 public:
  // At most one of the two is set.
  struct Change {
    std::shared_ptr<const Rulebook> rulebook{};
    std::string error{};
  };

  Reloader(SettingsFlags flags, const Configuration& loaded)
      : flags_(std::move(flags)), seen_(loaded), handled_(loaded) {}

  // Reports each change once, when two calls in a row have read it: a file that is being written may be valid so far.
  Change poll();

 private:
  using State = std::variant<Configuration, std::string>;  // The files, or why they cannot be read.

  State read() const;

  SettingsFlags flags_;
  State seen_;
  State handled_;
};

}  // namespace ownerguard
