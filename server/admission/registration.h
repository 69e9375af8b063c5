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
};

// The mutating and the validating webhook configuration, as JSON.
std::vector<std::string> webhookConfigurations(const Rulebook& rulebook, const Endpoint& endpoint);

}  // namespace ownerguard
