#include "server/registration/self_registration.h"

#include <fmt/format.h>

#include <thread>

#include "base/input_error.h"
#include "base/text.h"
#include "server/registration/self_check.h"
#include "server/telemetry/log.h"

namespace ownerguard {
namespace {

using namespace std::chrono_literals;

// Not the name that `manifests` uses, so that an installed ownerguard is left alone.
constexpr const char* kName = "ownerguard-attached";

}  // namespace

void requireTestControlPlane(const ClusterAccess& access, const std::string& what) {
  const std::string rule = what + " is for a test control plane on loopback, and ";
  if (!access.server.address.isLoopback()) {
    throw InputError(rule + access.server.address.text() + " is not; use the Helm chart or `ownerguard manifests`");
  }
  if (!access.proxy.empty()) {
    throw InputError(rule + "a proxy leads elsewhere");
  }
}

SelfRegistration::SelfRegistration(Api& api, Endpoint endpoint) : api_(api), endpoint_(std::move(endpoint)) {
  endpoint_.name = kName;
  endpoint_.probeNamespace = "default";
}

bool SelfRegistration::apply(const Rulebook& rulebook, const std::vector<std::string>& cas,
                             const std::function<bool()>& pause) {
  endpoint_.ca = join(cas, "");
  Endpoint unprobed = endpoint_;
  unprobed.probeValues = {""};
  std::vector<std::string> wanted = webhookConfigurations(rulebook, unprobed);
  // Many reloads change no webhook, and one may come just as a test stops its API server.
  if (wanted == inForce_) {
    return true;
  }
  inForce_.clear();
  // A new value each time, so that a call proves this version of the configurations and no earlier one.
  endpoint_.probeValues = {std::to_string(Clock::now().time_since_epoch().count())};
  const std::vector<std::string> configurations = webhookConfigurations(rulebook, endpoint_);
  // A control plane that has just started beside a compiler can be slow.
  const Instant deadline = Clock::now() + 30s;
  for (const Phase phase : {Phase::mutating, Phase::validating}) {
    const ApiResponse response = api_.sendOne({configurationPath(phase, kName) + "?fieldManager=ownerguard&force=true",
                                               configurations[static_cast<std::size_t>(phase)], "APPLY"},
                                              deadline);
    applied_ = applied_ || response.ok();
    if (!response.ok()) {
      throw std::runtime_error("cannot register: " + response.failure);
    }
  }
  do {
    const std::string failure = sendProbe(api_, endpoint_.probeNamespace, endpoint_.probeValues.front()).failure;
    if (failure.empty()) {
      inForce_ = std::move(wanted);
      return true;
    }
    if (Clock::now() > deadline) {
      throw std::runtime_error("cannot register: the API server does not call " + endpoint_.url + ": " + failure);
    }
  } while (pause());
  return false;
}

SelfRegistration::~SelfRegistration() try {
  if (!applied_) {
    return;
  }
  for (const Phase phase : {Phase::mutating, Phase::validating}) {
    const ApiResponse response = api_.sendOne({.path = configurationPath(phase, kName), .method = "DELETE"});
    if (!response.ok() && response.status != 404) {
      log(Level::error, "not unregistered",
          {{"reason", response.failure},
           {"action", fmt::format("kubectl delete {}webhookconfigurations {}", nameOf(phase), kName)}});
    }
  }
  const Instant deadline = Clock::now() + 5s;
  while (sendProbe(api_, endpoint_.probeNamespace, endpoint_.probeValues.front()).answered != ProbeResult().answered &&
         Clock::now() < deadline) {
    std::this_thread::sleep_for(20ms);
  }
} catch (const std::exception&) {
  return;  // Only memory can run out here, and the process is ending.
}

}  // namespace ownerguard
