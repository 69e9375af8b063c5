#pragma once

#include <array>
#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "server/admission/configuration_keeper.h"
#include "server/admission/registration.h"
#include "server/kube/certificate_secret.h"

namespace ownerguard {

// Looks after an installation from a thread of its own: the shared Secret, both webhook configurations, and the proof
// that the API server calls us. It creates and deletes nothing, as the installer owns them all. Thread-safe.
class Upkeep {
 public:
  struct Options {
    Endpoint endpoint{};
    std::string host{};  // The name in our certificate that the API server checks.
    std::string ns{};
    std::string revision{};
    std::string secret{};  // Empty where certificates come from files.
    certs::Demand demand{};
    Clock::duration interval{};
    Clock::duration caOverlap{};
  };

  struct Health {
    bool isSwitchedOff = false;
    bool isCalled = false;
    bool secretIsInStep = true;
    bool configurationsAreInStep = false;
  };

  // `report` is called after each round.
  Upkeep(Api& api, Options options, const Rulebook& rulebook, std::function<void(const Health&)> report);

  void setRulebook(const Rulebook& rulebook);
  // What this replica serves, and then what it is about to.
  void setCertificates(std::vector<certs::Bundle> certificates);

  // The Secret's, once it has been read.
  std::optional<certs::Bundle> sharedCertificate() const;
  // Whether both configurations have held its CA for that long.
  bool isTrusted(const certs::Bundle& bundle, Clock::duration duration) const;

 private:
  struct Configuration {
    Phase phase;
    ConfigurationKeeper keeper;
    ConfigurationKeeper::State state = ConfigurationKeeper::State::guarding;
  };

  void run(const std::stop_token& stop);
  void syncSecret();
  void syncConfigurations();
  std::string sync(Configuration& configuration, const ConfigurationKeeper::Wanted& wanted);
  void checkThatWeAreCalled();
  // Logs a task's failure when it begins or changes, and its end. Returns whether there is none.
  bool note(const std::string& task, const std::string& failure);

  Api& api_;
  const Options options_;
  const std::function<void(const Health&)> report_;

  // Only its own thread uses these.
  std::optional<CertificateSecret> secret_;
  std::array<Configuration, 2> configurations_;
  std::map<std::string, std::string> failures_;
  Health health_;
  Instant nextCheck_{};
  bool isChanging_ = false;

  mutable std::mutex mutex_;
  std::condition_variable_any wake_;
  bool woken_ = false;
  std::vector<std::string> whole_;
  std::vector<std::string> probeAlone_;
  std::vector<certs::Bundle> certificates_;
  certs::Keyring keyring_;
  std::map<std::string, Instant> trustedSince_;  // By fingerprint.

  std::jthread thread_;
};

}  // namespace ownerguard
