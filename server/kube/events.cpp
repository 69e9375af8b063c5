#include "server/kube/events.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "policies/model/text.h"
#include "server/log.h"

namespace ownerguard {
namespace {

constexpr std::size_t kMaxQueued = 100;

ApiRequest eventRequest(const Write& write, const std::string& reason, const std::string& message) {
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  // Replicas that notice the same thing in the same ten minutes choose the same name, and only one Event is stored.
  const std::string name =
      fmt::format("{}.{}.{}", lowerCase(reason), write.uid(), now.time_since_epoch() / std::chrono::minutes(10));
  // kubectl describe looks for a cluster-scoped object's Events in every namespace; by convention they go to default.
  return {
      "/api/v1/namespaces/" + urlEncode(write.ns.empty() ? "default" : write.ns) + "/events",
      fmt::format(
          R"({{"apiVersion":"v1","kind":"Event","metadata":{{"name":{0}}},"type":"Warning","reason":{1},"message":{2},)"
          R"("involvedObject":{{"apiVersion":{3},"kind":{4},"namespace":{5},"name":{6},"uid":{7}}},"count":1,)"
          R"("source":{{"component":"ownerguard"}},"firstTimestamp":"{8:%FT%TZ}","lastTimestamp":"{8:%FT%TZ}"}})",
          jsonString(name), jsonString(reason), jsonString(message), jsonString(write.apiVersion()),
          jsonString(write.kind.kind), jsonString(write.ns), jsonString(write.name), jsonString(write.uid()), now),
      "POST"};
}

}  // namespace

bool Events::warn(const Write& write, const std::string& reason, const std::string& message) {
  ApiRequest request = eventRequest(write, reason, message);
  const std::lock_guard lock(mutex_);
  if (queue_.size() == kMaxQueued || !rate_.take(Clock::now())) {
    return false;
  }
  queue_.push_back(std::move(request));
  queued_.notify_one();
  return true;
}

void Events::send(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (queued_.wait(lock, stop, [this] { return !queue_.empty(); }) && !stop.stop_requested()) {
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
