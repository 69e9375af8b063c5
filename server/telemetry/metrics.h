#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "base/time.h"

namespace ownerguard {

// Prometheus metrics. Every label comes from a fixed set or from the rules' names. Thread-safe.
class Metrics {
 public:
  struct Health {
    bool isSwitchedOff = false;
    bool isCalled = false;
    bool secretIsInStep = true;
    bool configurationsAreInStep = false;
    bool backstopIsInStep = false;
  };

  Metrics();
  ~Metrics();

  void countReview(std::string_view phase, bool isDenied, Clock::duration took);
  void countMalformedReview(std::string_view phase);
  void countFinding(const std::string& rule, std::string_view mode);
  void countRepair(const std::string& rule);
  void countLookups(std::size_t present, std::size_t absent, std::size_t unknown);
  void countRefusals(const std::string& reason, std::size_t count);
  void countReload(const std::string& what, bool succeeded);
  void countDroppedLogLines(std::size_t count);
  void setCertificateExpiry(std::chrono::sys_seconds expiry);
  void setObserving(bool observing);
  void setHealth(const Health& health);

  // In the text exposition format.
  std::string text() const;

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace ownerguard
