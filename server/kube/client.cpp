#include "server/kube/client.h"

#include "policies/model/input_error.h"

namespace ownerguard {
namespace {

constexpr std::size_t kWorkers = 16;

}  // namespace

Client::Client(ClusterAccess access)
    : access_(std::move(access)),
      token_(access_.token),
      queue_(kWorkers, [this](const ApiRequest& request, Instant deadline) { return perform(request, deadline); }) {}

std::unique_ptr<Connection> Client::takeConnection() {
  std::unique_lock lock(idleMutex_);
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
  const std::string sent = token({});
  ApiResponse response = connection->exchange(request, sent, deadline);
  // The token may just have rotated, or the server closed an idle connection as we used it. Every request that we
  // send is safe to repeat.
  const std::string current = response.status == 401 ? token(sent) : sent;
  if ((response.status == 0 || (response.status == 401 && current != sent)) && Clock::now() < deadline) {
    response = connection->exchange(request, current, deadline);
  }
  const std::lock_guard lock(idleMutex_);
  idle_.push_back(std::move(connection));
  return response;
}

std::string Client::token(std::optional<std::string_view> refused) {
  const std::lock_guard lock(tokenMutex_);
  if (access_.renewToken && (refused == token_.text || Clock::now() > token_.expires)) {
    try {
      token_ = access_.renewToken();
    } catch (const InputError&) {
      return token_.text;  // The old one is still the best that we have.
    }
  }
  return token_.text;
}

}  // namespace ownerguard
