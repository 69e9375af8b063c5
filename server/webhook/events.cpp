#include "server/webhook/events.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "base/json.h"
#include "base/text.h"
#include "server/telemetry/log.h"

namespace ownerguard {
namespace {

constexpr std::size_t kMaxQueued = 100;

ApiRequest eventRequest(const Write& write, const std::string& reason, const std::string& message) {
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  // Replicas that notice the same thing in the same ten minutes choose the same name, and only one Event is stored.
  const std::string name =
      fmt::format("{}.{}.{}", lowerCase(reason), write.uid(), now.time_since_epoch() / std::chrono::minutes(10));
  const std::string time = fmt::format("{:%FT%TZ}", now);
  const Json object{{"apiVersion", write.apiVersion()},
                    {"kind", write.kind.kind},
                    {"namespace", write.ns},
                    {"name", write.name},
                    {"uid", write.uid()}};
  const Json event{{"metadata", {{"name", name}}},
                   {"type", "Warning"},
                   {"reason", reason},
                   {"message", message},
                   {"involvedObject", object},
                   {"count", 1},
                   {"source", {{"component", "ownerguard"}}},
                   {"firstTimestamp", time},
                   {"lastTimestamp", time}};
  // kubectl describe looks for a cluster-scoped object's Events in every namespace; by convention they go to default.
  return {"/api/v1/namespaces/" + urlEncode(write.ns.empty() ? "default" : write.ns) + "/events", textOf(event),
          "POST"};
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
