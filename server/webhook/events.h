#pragma once

#include <condition_variable>
#include <deque>
#include <string>
#include <thread>

#include "base/mutex.h"
#include "base/token_bucket.h"
#include "policies/model/write.h"
#include "server/kube/api.h"

namespace ownerguard {

// Writes Events from a thread of its own, so that no review waits for one. Thread-safe.
class Events {
 public:
  explicit Events(Api& api) : api_(api), sender_([this](const std::stop_token& stop) { send(stop); }) {}

  // Queues a Warning on the written object. Where the queue is full or the rate is used up, drops it and returns false.
  bool warn(const Write& write, const std::string& reason, const std::string& message);

 private:
  void send(const std::stop_token& stop);

  Api& api_;
  Mutex mutex_;
  std::condition_variable_any queued_;
  std::deque<ApiRequest> queue_ GUARDED_BY(mutex_);
  TokenBucket rate_ GUARDED_BY(mutex_){100, std::chrono::seconds(1)};
  std::jthread sender_;
};

}  // namespace ownerguard
