#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <map>
#include <optional>
#include <thread>

#include "base/mutex.h"
#include "server/registration/backstop.h"
#include "server/registration/certificate_secret.h"
#include "server/registration/configuration_patcher.h"
#include "server/registration/configurations.h"
#include "server/telemetry/metrics.h"

namespace ownerguard {

// What a rulebook may lack. Registering less would let writes pass, and free what the backstop holds.
struct RulebookGaps {
  bool lacksObjects = false;           // The cluster's policies have yet to be read.
  bool hasFailedReload = false;        // Its files are out of date.
  std::vector<std::string> skipped{};  // The names of policy objects that do not load.
};

// Looks after an installation from a thread of its own: the shared Secret, both webhook configurations, the backstop,
// and the proof that the API server calls us. It deletes nothing, and creates only the backstop, which has to outlive
// what the installer owns.
// Thread-safe.
class InstallationSync {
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

  InstallationSync(Api& api, Options options, const Rulebook& rulebook, Metrics& metrics, RulebookGaps gaps = {});

  void setRulebook(const Rulebook& rulebook, RulebookGaps gaps = {});
  // Until the next rulebook, it changes the backstop only where that is empty: its policies may be out of date.
  void noteFailedReload();
  // What this replica serves, and then what it is about to.
  void setCertificates(std::vector<certs::Bundle> certificates);

  // As of the last round. Until there has been one, it is taken to be.
  bool isSwitchedOff() const { return isSwitchedOff_; }

  // The Secret's, once it has been read.
  std::optional<certs::Bundle> sharedCertificate() const;
  // Whether both configurations have held its CA for that long.
  bool isTrusted(const certs::Bundle& bundle, Clock::duration duration) const;

 private:
  struct Configuration {
    Phase phase;
    ConfigurationPatcher patcher;
    ConfigurationPatcher::State state = ConfigurationPatcher::State::guarding;
  };

  void run(const std::stop_token& stop);
  void syncSecret();
  void syncConfigurations();
  std::string sync(Configuration& configuration, const ConfigurationPatcher::Wanted& wanted);
  void syncBackstop();
  void checkThatWeAreCalled();
  // Logs what is new about a task's failure, and returns whether there is none.
  bool note(const std::string& task, const std::string& failure);

  Api& api_;
  const Options options_;
  Metrics& metrics_;

  // Only its own thread uses these.
  std::optional<CertificateSecret> secret_;
  std::array<Configuration, 2> configurations_;
  std::map<std::string, std::string> failures_;
  Metrics::Health health_;
  Instant nextCheck_{};
  bool isChanging_ = false;
  std::shared_ptr<const Backstop> leadingWith_;  // Set while it is this replica's turn.

  std::atomic<bool> isSwitchedOff_ = true;
  mutable Mutex mutex_;
  std::condition_variable_any wake_;
  bool woken_ GUARDED_BY(mutex_) = false;
  std::vector<std::string> whole_ GUARDED_BY(mutex_);
  std::vector<std::string> probeAlone_ GUARDED_BY(mutex_);
  std::shared_ptr<const Backstop> backstop_ GUARDED_BY(mutex_);
  RulebookGaps gaps_ GUARDED_BY(mutex_);
  std::vector<certs::Bundle> certificates_ GUARDED_BY(mutex_);
  certs::Keyring keyring_ GUARDED_BY(mutex_);
  std::map<std::string, Instant> trustedSince_ GUARDED_BY(mutex_);  // By fingerprint.

  std::jthread thread_;
};

}  // namespace ownerguard
