#pragma once

#include <condition_variable>
#include <memory>
#include <thread>

#include "base/mutex.h"
#include "server/kube/access.h"

namespace ownerguard {

// The credentials in use. They are renewed on a thread of their own, so a plugin that hangs holds up only the requests
// that the API server has refused, and those only until their deadlines. Thread-safe.
class CredentialCache {
 public:
  using Held = std::shared_ptr<const Credentials>;

  // `access` must outlive it.
  explicit CredentialCache(const ClusterAccess& access)
      : access_(access), current_(std::make_shared<const Credentials>(access.credentials)) {}

  // Never waits. Credentials that have expired are the best that there are until their renewal ends.
  Held current();
  // Others than those that were just refused, or null if there are none by the deadline.
  Held inPlaceOf(const Held& refused, Instant deadline);

 private:
  void startRenewal() REQUIRES(mutex_);

  const ClusterAccess& access_;
  Mutex mutex_;
  std::condition_variable renewed_;
  Held current_ GUARDED_BY(mutex_);
  bool isRenewing_ GUARDED_BY(mutex_) = false;
  std::jthread renewal_ GUARDED_BY(mutex_);
};

}  // namespace ownerguard
