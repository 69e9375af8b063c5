#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/cli/commands.h"
#include "server/kube/access.h"
#include "server/kube/upkeep.h"

namespace ownerguard {

// What the flags of `serve` come to.
struct ServePlan {
  Address listen{};
  Address metricsListen{};
  ClusterAccess access{};
  std::string ownNamespace{};  // Empty where the server runs in none.
  std::vector<std::string> certificateHosts{};
  Clock::duration drain{};
  std::optional<Upkeep::Options> upkeep{};
};

// Reads the credentials, and changes nothing. Throws InputError.
ServePlan planServing(const ServeFlags& flags);

// The pod's service account, unless a kubeconfig is named. Never ~/.kube/config unasked: registering with whichever
// cluster was used last could stop its writes. Throws InputError.
ClusterAccess loadOwnAccess(const ClusterFlags& flags);

}  // namespace ownerguard
