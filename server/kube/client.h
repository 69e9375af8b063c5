#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "base/mutex.h"
#include "server/kube/connection.h"
#include "server/kube/credential_cache.h"
#include "server/kube/request_queue.h"

namespace ownerguard {

// A real API server, over a few keep-alive connections.
class Client : public Api {
 public:
  explicit Client(ClusterAccess access);

  // A request that the server is too busy for is sent again after its Retry-After, as far as the deadline allows.
  std::vector<ApiResponse> send(const std::vector<ApiRequest>& requests, Instant deadline) override;

  // Whether a request has failed for a reason that may pass: the server was busy, broken or out of reach.
  bool hasMetOutage() const { return hasMetOutage_; }

 private:
  ApiResponse perform(const ApiRequest& request, Instant deadline);
  std::unique_ptr<Connection> takeConnection();

  const ClusterAccess access_;
  CredentialCache credentials_{access_};
  std::atomic<bool> hasMetOutage_ = false;
  std::atomic<bool> isWaitingInVain_ = false;  // Retries have not helped, and nothing has succeeded since.

  Mutex idleMutex_;
  std::vector<std::unique_ptr<Connection>> idle_
      GUARDED_BY(idleMutex_);  // A stack, so that light traffic keeps one connection warm.

  RequestQueue queue_;
};

}  // namespace ownerguard
