#pragma once

#include <memory>
#include <string>

#include "policies/engine.h"

namespace ownerguard {

// Prometheus counters. Every label comes from a fixed set or from the rules' names. Thread-safe.
class Metrics {
 public:
  Metrics();
  ~Metrics();

  void countReview(Phase phase, const Verdict& verdict);
  void countMalformedReview(Phase phase);

  // In the text exposition format.
  std::string text() const;

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace ownerguard
