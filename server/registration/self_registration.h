#pragma once

#include <functional>

#include "server/kube/access.h"
#include "server/kube/api.h"
#include "server/registration/configurations.h"

namespace ownerguard {

// Throws InputError, naming `what`, for an API server that is not on loopback.
void requireTestControlPlane(const ClusterAccess& access, const std::string& what);

// Registers a running server with a test's control plane, and takes that back. For one thread.
class SelfRegistration {
 public:
  SelfRegistration(Api& api, Endpoint endpoint);
  // Withdraws, and returns once the API server has stopped calling: it fails closed on a server that has gone.
  ~SelfRegistration();

  // Returns once the API server calls both webhooks, or false if `pause`, which waits between tries, says to give up.
  // It replaces what an earlier run left behind. Throws std::runtime_error.
  bool apply(const Rulebook& rulebook, const std::vector<std::string>& cas, const std::function<bool()>& pause);

 private:
  Api& api_;
  Endpoint endpoint_;
  std::vector<std::string> inForce_;  // The configurations, but for the probe's value.
  bool applied_ = false;
};

}  // namespace ownerguard
