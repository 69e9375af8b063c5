#pragma once

#include <atomic>
#include <memory>

#include "server/admission/patience.h"
#include "server/http/listener.h"
#include "server/http/metrics.h"
#include "server/kube/cluster_lookup.h"

namespace ownerguard {

// Answers /mutate and /validate: the engine, with what only a running server has (a cluster, a clock, a log).
// Thread-safe.
class Webhook {
 public:
  Webhook(std::shared_ptr<const Rulebook> rulebook, Api& api, Metrics& metrics)
      : rulebook_(std::move(rulebook)), cluster_(api), metrics_(metrics) {}

  HttpResponse answer(Phase phase, const HttpRequest& request);

 private:
  Verdict judgeWrite(Phase phase, const Write& write, const HttpRequest& request);

  std::atomic<std::shared_ptr<const Rulebook>> rulebook_;
  Cluster cluster_;
  Metrics& metrics_;
  Patience patience_;
};

}  // namespace ownerguard
