#pragma once

#include "base/shared_slot.h"
#include "policies/model/status_history.h"
#include "server/lookup/cluster_lookup.h"
#include "server/telemetry/metrics.h"
#include "server/trash/keeper.h"
#include "server/webhook/concurrency_limit.h"
#include "server/webhook/conflict_loops.h"
#include "server/webhook/events.h"

namespace ownerguard {

// Takes an AdmissionReview and returns its answer: the engine, with what only a running server has (a cluster, a clock,
// a log). Thread-safe.
class ReviewHandler {
 public:
  // Sees each verdict before it is answered. A test's may have another answered in its place.
  using Observer = std::function<std::optional<Verdict>(Phase, const Write&, const Verdict&)>;

  ReviewHandler(std::shared_ptr<const Rulebook> rulebook, Api& api, Metrics& metrics, Observer observer = {},
                Clock::duration trashInterval = std::chrono::seconds(5))
      : rulebook_(std::move(rulebook)),
        cluster_(api),
        metrics_(metrics),
        observer_(std::move(observer)),
        events_(api),
        trash_(cluster_, metrics, trashInterval) {}

  // Lookups end in time for the API server's `timeout`. Throws InputError for a malformed review.
  std::string answer(Phase phase, const PaddedText& body, Instant arrived, std::string_view timeout);

  Cluster& cluster() { return cluster_; }
  TrashKeeper& trash() { return trash_; }
  std::shared_ptr<const Rulebook> rulebook() const { return rulebook_.get(); }
  // Reviews under way finish with the old one.
  void setRulebook(std::shared_ptr<const Rulebook> rulebook) { rulebook_.set(std::move(rulebook)); }

 private:
  // Updates what is known of earlier reviews, and raises Events.
  void remember(const Write& write, const Verdict& verdict);

  SharedSlot<const Rulebook> rulebook_;
  // With only a slot for each core, one preempted thread makes the others queue, which costs each a context switch.
  ConcurrencyLimit limit_{4UL * std::max(2U, std::thread::hardware_concurrency())};
  Cluster cluster_;
  Metrics& metrics_;
  Observer observer_;
  ConflictLoops conflictLoops_;
  StatusHistory history_;
  Events events_;
  TrashKeeper trash_;
};

// The warning with which a probe webhook answers, to prove the call to whoever made the write.
std::string probeWarning(Phase phase);
// Throws InputError for a malformed review.
std::string answerProbe(Phase phase, const PaddedText& body);

}  // namespace ownerguard
