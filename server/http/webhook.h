#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <thread>

#include "server/admission/conflict_loops.h"
#include "server/admission/patience.h"
#include "server/http/finding_record.h"
#include "server/http/listener.h"
#include "server/http/metrics.h"
#include "server/http/turnstile.h"
#include "server/kube/cluster_lookup.h"
#include "server/kube/events.h"
#include "server/shared_slot.h"

namespace ownerguard {

// Answers /mutate and /validate: the engine, with what only a running server has (a cluster, a clock, a log).
// Thread-safe.
class Webhook {
 public:
  // `record` may be null.
  Webhook(std::shared_ptr<const Rulebook> rulebook, Api& api, Metrics& metrics, FindingRecord* record)
      : rulebook_(std::move(rulebook)), cluster_(api), metrics_(metrics), record_(record), events_(api) {}

  HttpResponse answer(Phase phase, const HttpRequest& request);
  // Allows, with a warning that proves the call to whoever made the write.
  HttpResponse answerProbe(Phase phase, const HttpRequest& request);
  // Counts every one, and logs a few.
  void noteRefusal(Refusal refusal, std::string_view detail);

  Cluster& cluster() { return cluster_; }
  std::shared_ptr<const Rulebook> rulebook() const { return rulebook_.get(); }
  // Reviews under way finish with the old one.
  void setRulebook(std::shared_ptr<const Rulebook> rulebook) { rulebook_.set(std::move(rulebook)); }

 private:
  HttpResponse refuseMalformed(Phase phase, const InputError& error);
  Verdict judgeWrite(const Rulebook& rulebook, Phase phase, const Write& write, const HttpRequest& request,
                     Turnstile::Turn& turn);

  SharedSlot<const Rulebook> rulebook_;
  // With only a turn for each core, one preempted thread makes the others queue, which costs each a context switch.
  Turnstile turnstile_{4UL * std::max(2U, std::thread::hardware_concurrency())};
  Cluster cluster_;
  Metrics& metrics_;
  FindingRecord* record_;
  Patience patience_;
  ConflictLoops conflictLoops_;
  Events events_;
  std::mutex refusalMutex_;
  TokenBucket refusalLines_{10, std::chrono::seconds(10)};
};

}  // namespace ownerguard
