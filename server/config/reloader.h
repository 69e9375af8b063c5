#pragma once

#include <memory>
#include <string>
#include <variant>

#include "server/config/configuration.h"

namespace ownerguard {

// Follows the settings and policy files, the policy objects, and the expiry of exceptions. It compares the files' text,
// so it makes no difference whether one is edited, renamed over, or swapped by a ConfigMap's symlink. For one thread.
class Reloader {
 public:
  // With both set, the rulebook is of the last good files and the newest objects.
  struct Change {
    std::shared_ptr<const Rulebook> rulebook{};
    std::string error{};
  };

  // Throws InputError.
  Reloader(SettingsFlags flags, const Configuration& loaded)
      : flags_(std::move(flags)), seen_(loaded), handled_(loaded), inForce_(loaded) {}

  const std::shared_ptr<const Rulebook>& rulebook() const { return rulebook_; }
  // What that was made from.
  const Configuration& configuration() const { return inForce_; }

  // Reports each change once. One of the files counts when two calls in a row have read it: a file that is being
  // written may be valid so far.
  Change poll(const std::shared_ptr<const PolicyObjects>& objects);

 private:
  using State = std::variant<Configuration, std::string>;  // The files, or why they cannot be read.

  State read() const;
  // Returns why it cannot, or "".
  std::string takeFiles();

  SettingsFlags flags_;
  State seen_;
  State handled_;
  Configuration inForce_;
  std::shared_ptr<const Rulebook> rulebook_ = makeRulebook(flags_, inForce_, UnknownNames::refusedIfMistyped);
};

}  // namespace ownerguard
