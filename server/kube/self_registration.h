#pragma once

#include <array>
#include <atomic>
#include <functional>

#include "server/admission/registration.h"
#include "server/kube/api.h"

namespace ownerguard {

// Registers a running server with a cluster, and takes that back.  For one thread.
class SelfRegistration {
 public:
  // By phase. The handlers of /probe/<phase> set them.
  using Probed = std::array<std::atomic<bool>, 2>;

  SelfRegistration(Api& api, Endpoint endpoint, Probed& probed);
  // Withdraws, and returns once the API server has stopped calling: it fails closed on a server that has gone.
  ~SelfRegistration();

  // Returns once the API server calls both webhooks, or false if `pause`, which waits between tries, says to give up.
  // It replaces what an earlier run left behind. Throws std::runtime_error.
  bool apply(const Rulebook& rulebook, const std::function<bool()>& pause);

 private:
  // Sends a dry run that only this registration's probe webhooks select, and returns how many of them were called.
  int probe(std::string& failure);
  ApiResponse send(const ApiRequest& request);

  Api& api_;
  Endpoint endpoint_;
  Probed& probed_;
  bool applied_ = false;
};

}  // namespace ownerguard
