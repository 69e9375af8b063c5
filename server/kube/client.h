#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "server/kube/access.h"
#include "server/kube/connection.h"
#include "server/kube/request_queue.h"

namespace ownerguard {

// A real API server, over a few keep-alive connections.
class Client : public Api {
 public:
  explicit Client(ClusterAccess access);

  std::vector<ApiResponse> send(std::vector<ApiRequest> requests, Instant deadline) override {
    return queue_.send(std::move(requests), deadline);
  }

 private:
  ApiResponse perform(const ApiRequest& request, Instant deadline);
  std::unique_ptr<Connection> takeConnection();
  // Renews it first if it has expired, or is the one that was just refused.
  std::string token(std::optional<std::string_view> refused);

  const ClusterAccess access_;

  std::mutex tokenMutex_;
  Token token_;

  std::mutex idleMutex_;
  std::vector<std::unique_ptr<Connection>> idle_;  // A stack, so that light traffic keeps one connection warm.

  RequestQueue queue_;
};

}  // namespace ownerguard
