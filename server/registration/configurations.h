#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "policies/engine/rulebook.h"

namespace ownerguard {

// How the API server reaches the webhook: by `url`, or else through a Service.
struct Endpoint {
  std::string url{};
  std::string serviceNamespace{};
  std::string serviceName{};
  int servicePort = 443;
  std::string ca{};  // PEM
  std::string failurePolicy = "Ignore";
  int timeoutSeconds = 2;
  bool seesEveryWrite = false;      // For validation, and not only those that can matter.
  std::string name = "ownerguard";  // Of both configurations.
  // Where there are values, each configuration gets a webhook that sends /probe/<phase> the Events in this namespace
  // that have one of them as their kProbeLabel.
  std::string probeNamespace{};
  std::vector<std::string> probeValues{};
};

inline constexpr const char* kProbeWebhook = "probe.ownerguard.dev";
inline constexpr const char* kProbeLabel = "ownerguard.dev/probe";
// An installation answers the first as soon as it can be reached, and the second only while it guards.
inline constexpr const char* kReachProbe = "reach";
inline constexpr const char* kGuardProbe = "guard";

// Admission rules for a DELETE of the kinds. A rule names resources, so a kind with no plural gets its whole group.
Json deleteRules(const std::vector<const Match*>& matches, const Scope& scope);

// The mutating and the validating webhook configuration, as JSON.
std::vector<std::string> webhookConfigurations(const Rulebook& rulebook, const Endpoint& endpoint);
// The same, with the probe webhooks alone.
std::vector<std::string> probeConfigurations(const Endpoint& endpoint);

// Where the API server keeps a configuration.
std::string configurationPath(Phase phase, const std::string& name);

}  // namespace ownerguard
