#pragma once

#include <condition_variable>
#include <optional>
#include <string>
#include <thread>

#include "base/lru_table.h"
#include "base/mutex.h"
#include "policies/model/finding.h"
#include "server/lookup/cluster_lookup.h"
#include "server/telemetry/metrics.h"
#include "server/trash/agenda.h"
#include "server/trash/volume_client.h"

namespace ownerguard {

// Puts volumes into the trash and lets them go when their time is up, one at a time and from a thread of its own. The
// gate holds each until its turn. All state is on the volumes, so replicas need no leader. Thread-safe.
class TrashKeeper {
 public:
  // It sweeps the trash every twelve intervals.
  TrashKeeper(Cluster& cluster, Metrics& metrics, Clock::duration interval);

  // With none, it only takes note of what it hears.
  void setTerms(const std::optional<TrashTerms>& terms);

  // These three are for writes that are no dry runs.
  // It may read the claim's Namespace, which can be gone when the volume's turn comes.
  void hearDelete(const Write& write, Lookup& lookup);
  void hearCause(const Write& write, const std::vector<DoomedClaim>& doomed);
  void hearRefusal(const TrashVolume& volume);

 private:
  void add(Agenda::Item item);
  void run(const std::stop_token& stop);
  void checkGate();
  void sweep(const std::stop_token& stop);
  void attend(Agenda::Item item, const TrashTerms& terms);
  void tryAgain(Agenda::Item item);
  // Returns whether it was stored.
  bool write(const TrashVolume& volume, const TrashStep& step);
  void report(const TrashVolume& volume, const std::string& problem);
  void raise(const TrashVolume& volume, const char* type, const std::string& reason, const std::string& occasion,
             const std::string& message);
  void scheduleExpiry(const std::string& volume, std::int64_t expiresAt);
  ClusterLookup lookup();

  Cluster& cluster_;
  Metrics& metrics_;
  const Clock::duration interval_;

  // Only its own thread uses these.
  VolumeClient volumes_;
  Metrics::Trash measured_;
  Instant nextSweep_{};
  Instant nextGateCheck_{};
  LruTable<bool> reported_{20'000};
  std::map<std::string, std::string> failures_;

  Mutex mutex_;
  std::condition_variable_any wake_;
  bool woken_ GUARDED_BY(mutex_) = false;
  std::optional<TrashTerms> terms_ GUARDED_BY(mutex_);
  Agenda agenda_ GUARDED_BY(mutex_);
  LruTable<std::pair<Instant, Document>> homes_ GUARDED_BY(mutex_){64};
  std::jthread thread_;
};

}  // namespace ownerguard
