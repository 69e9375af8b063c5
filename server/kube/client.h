#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "server/kube/access.h"
#include "server/kube/api.h"
#include "server/kube/connection.h"

namespace ownerguard {

// A real API server. A fixed set of workers does the talking: that caps the load on it, and lets a caller leave at its
// deadline whichever step of a request hangs.
class Client : public Api {
 public:
  explicit Client(ClusterAccess access);
  ~Client() override;

  std::vector<ApiResponse> send(std::vector<ApiRequest> requests, Instant deadline) override;

 private:
  struct Job {
    ApiRequest request;
    Instant deadline;
    std::promise<ApiResponse> response{};
  };

  void work();
  ApiResponse perform(const Job& job, Connection& connection);
  // Renews it first if it has expired, or is the one that was just refused.
  std::string token(std::optional<std::string_view> refused);

  const ClusterAccess access_;

  std::mutex tokenMutex_;
  Token token_;

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Job> jobs_;
  std::vector<std::unique_ptr<Connection>> idle_;  // A stack, so that light traffic keeps one connection warm.
  bool stopping_ = false;
  std::vector<std::jthread> workers_;
};

}  // namespace ownerguard
