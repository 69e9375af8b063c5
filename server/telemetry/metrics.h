#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "base/time.h"

namespace ownerguard {

// Prometheus metrics. Every label comes from a fixed set or from the names of what is in force. Thread-safe.
class Metrics {
 public:
  struct Health {
    bool isSwitchedOff = false;
    bool isCalled = false;
    bool secretIsInStep = true;
    bool configurationsAreInStep = false;
    bool backstopIsInStep = false;
  };

  struct InForce {
    std::set<std::string> rules{};                   // And policies. Any other's series go.
    std::map<std::string, std::int64_t> expiries{};  // Of the exceptions, in Unix seconds.
    std::size_t skippedObjects = 0;
    bool isObserving = false;
  };

  struct Trash {
    std::size_t volumes = 0;
    double bytes = 0;
    std::size_t overdue = 0;  // These two are among the volumes.
    std::size_t unexpiring = 0;
    std::size_t waiting = 0;  // At the gate.
    bool isGateMissing = false;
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
  void setInForce(const InForce& inForce);
  void setObjectsAreRead(bool areRead);
  void setTrash(const Trash& trash);
  void countTrashFailures(std::size_t count);
  // At the end of each round of keeping an installation in step.
  void setHealth(const Health& health);

  // In the text exposition format.
  std::string text() const;

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace ownerguard
