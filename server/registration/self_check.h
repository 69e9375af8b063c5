#pragma once

#include <array>
#include <string>

#include "server/kube/api.h"
#include "server/registration/configurations.h"

namespace ownerguard {

struct ProbeResult {
  std::array<bool, 2> answered{};  // By phase.
  std::string failure{};           // Empty where both did.
  bool wasTried = false;           // The dry run got as far as the webhooks.
};

// Sends a dry run that only the probe webhooks select, and sees which of them answered. Any replica may.
ProbeResult sendProbe(Api& api, const std::string& ns, const std::string& value);

}  // namespace ownerguard
