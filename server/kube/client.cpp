#include "server/kube/client.h"

#include <algorithm>
#include <thread>

namespace ownerguard {
namespace {

constexpr std::size_t kWorkers = 16;
constexpr int kMaxRetries = 10;

// A bare 503 is from an aggregated API that is down, which many clusters live with for months.
bool isOutage(const ApiResponse& response) {
  return response.status == 0 || response.retryAfter || (response.status >= 500 && response.status != 503);
}

}  // namespace

Client::Client(ClusterAccess access)
    : access_(std::move(access)),
      queue_(kWorkers, [this](const ApiRequest& request, Instant deadline) { return perform(request, deadline); }) {}

std::vector<ApiResponse> Client::send(const std::vector<ApiRequest>& requests, Instant deadline) {
  std::vector<ApiResponse> responses = queue_.send(requests, deadline);
  for (int retries = 0;; ++retries) {
    std::vector<ApiRequest> again;
    std::vector<ApiResponse*> refusals;
    std::chrono::seconds pause{0};
    for (std::size_t index = 0; index < requests.size(); ++index) {
      if (const auto after = responses[index].retryAfter; after && !requests[index].hasAlternative) {
        again.push_back(requests[index]);
        refusals.push_back(&responses[index]);
        pause = std::max(pause, *after);
      } else if (responses[index].ok()) {
        isWaitingInVain_ = false;
      }
    }
    if (again.empty()) {
      break;
    }
    if (isWaitingInVain_ || retries == kMaxRetries || Clock::now() + pause >= deadline) {
      isWaitingInVain_ = isWaitingInVain_ || retries > 0;
      break;
    }
    std::this_thread::sleep_for(pause);
    std::vector<ApiResponse> later = queue_.send(again, deadline);
    for (std::size_t index = 0; index < later.size(); ++index) {
      *refusals[index] = std::move(later[index]);
    }
  }
  for (std::size_t index = 0; index < requests.size(); ++index) {
    if (!requests[index].hasAlternative && isOutage(responses[index])) {
      hasMetOutage_ = true;
    }
  }
  return responses;
}

std::unique_ptr<Connection> Client::takeConnection() {
  Lock lock(idleMutex_);
  if (idle_.empty()) {
    lock.unlock();
    return std::make_unique<Connection>(access_);
  }
  std::unique_ptr<Connection> connection = std::move(idle_.back());
  idle_.pop_back();
  return connection;
}

ApiResponse Client::perform(const ApiRequest& request, Instant deadline) {
  std::unique_ptr<Connection> connection = takeConnection();
  const CredentialCache::Held sent = credentials_.current();
  ApiResponse response = connection->exchange(request, sent, deadline);
  // They may just have rotated.
  if (const auto others = response.status == 401 ? credentials_.inPlaceOf(sent, deadline) : nullptr) {
    response = connection->exchange(request, others, deadline);
  }
  const Lock lock(idleMutex_);
  idle_.push_back(std::move(connection));
  return response;
}

}  // namespace ownerguard
