#include "server/webhook/events.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "base/json.h"
#include "base/text.h"
#include "server/kube/event.h"
#include "server/telemetry/log.h"

namespace ownerguard {
namespace {

constexpr std::size_t kMaxQueued = 100;

ApiRequest eventRequest(const Write& write, const std::string& reason, const std::string& message) {
  // Replicas that notice the same thing in the same ten minutes raise one Event.
  const EventOn event{write.apiVersion(), write.kind.kind, write.ns, write.name, std::string(write.uid())};
  return event.request("Warning", reason, std::to_string(write.time / 600), message);
}

}  // namespace

bool Events::warn(const Write& write, const std::string& reason, const std::string& message) {
  ApiRequest request = eventRequest(write, reason, message);
  const Lock lock(mutex_);
  if (queue_.size() == kMaxQueued || !rate_.take(Clock::now())) {
    return false;
  }
  queue_.push_back(std::move(request));
  queued_.notify_one();
  return true;
}

void Events::send(const std::stop_token& stop) {
  Lock lock(mutex_);
  while (queued_.wait(lock, stop, [this]() REQUIRES(mutex_) { return !queue_.empty(); }) && !stop.stop_requested()) {
    ApiRequest request = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    const ApiResponse response = api_.sendOne(std::move(request));
    if (!response.ok() && response.status != 409) {
      log(Level::warning, "event not written", {{"reason", response.failure}});
    }
    lock.lock();
  }
}

}  // namespace ownerguard
