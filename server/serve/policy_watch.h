#pragma once

#include <condition_variable>
#include <set>
#include <thread>

#include "base/mutex.h"
#include "base/shared_slot.h"
#include "policies/engine/rulebook.h"
#include "server/config/cluster_policies.h"
#include "server/lookup/cluster_lookup.h"
#include "server/telemetry/metrics.h"

namespace ownerguard {

// Reads the cluster's policy objects again and again, and says what has become of all policies: in the log, and in the
// objects' status. It has a thread of its own, as the API server may be away. Thread-safe.
class PolicyWatch {
 public:
  struct InForce {
    std::shared_ptr<const Rulebook> rulebook;
    std::shared_ptr<const PolicyObjects> objects;  // That it was made from. Null if none have been read.
  };

  PolicyWatch(Api& api, Cluster& cluster, Metrics& metrics, Clock::duration interval, InForce inForce);

  // The last that were read whole. It is the same pointer until they change.
  std::shared_ptr<const PolicyObjects> objects() const { return objects_.get(); }
  void setInForce(InForce inForce);

 private:
  void run(const std::stop_token& stop);
  PolicyListing read();
  void findWarnings(const InForce& inForce);
  // Returns whether all are written.
  bool writeStatuses(const InForce& inForce, const PolicyListing& listing);

  Api& api_;
  Cluster& cluster_;
  Metrics& metrics_;
  Clock::duration interval_;
  SharedSlot<const PolicyObjects> objects_;

  // Only its own thread uses these.
  std::string readFailure_;
  std::string writeFailure_;
  std::vector<std::string> warnings_;
  std::vector<std::string> tooLarge_;
  std::set<std::string> told_;

  Mutex mutex_;
  std::condition_variable_any wake_;
  InForce inForce_ GUARDED_BY(mutex_);
  bool isNew_ GUARDED_BY(mutex_) = true;

  std::jthread thread_;
};

}  // namespace ownerguard
