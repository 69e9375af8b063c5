#pragma once

#include <memory>
#include <string>

#include "certs/bundle.h"
#include "policies/engine.h"
#include "server/clock.h"
#include "server/http/limits.h"
#include "server/kube/upkeep.h"

namespace ownerguard {

// Prometheus metrics. Every label comes from a fixed set or from the rules' names. Thread-safe.
class Metrics {
 public:
  enum class Reloaded { policies, certificate };

  Metrics();
  ~Metrics();

  void countReview(Phase phase, const Verdict& verdict, Clock::duration took);
  void countMalformedReview(Phase phase);
  void countRefusal(Refusal refusal);
  void countReload(Reloaded what, bool succeeded);
  void countDroppedLogLines(std::size_t count);
  void setCertificateExpiry(certs::Time expiry);
  void setObserving(bool observing);
  void setHealth(const Upkeep::Health& health);

  // In the text exposition format.
  std::string text() const;

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace ownerguard
