#pragma once

#include <string>
#include <vector>

#include "policies/rulebook.h"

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
  std::string name = "ownerguard";  // Of both configurations.
  // Where set, each configuration gets a webhook that sends Namespaces with this value of kProbeLabel to
  // /probe/<phase>.
  std::string probe{};
};

inline constexpr const char* kProbeLabel = "ownerguard.dev/probe";

// The mutating and the validating webhook configuration, as JSON.
std::vector<std::string> webhookConfigurations(const Rulebook& rulebook, const Endpoint& endpoint);

}  // namespace ownerguard
