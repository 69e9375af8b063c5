#pragma once

#include <algorithm>

#include "base/time.h"

namespace ownerguard {

// Allows `burst` events at once, and one for each `interval` after that. Not thread-safe.
class TokenBucket {
 public:
  TokenBucket(int burst, Clock::duration interval) : burst_(burst), interval_(interval) {}

  bool take(Instant now) {
    const Instant fullAt = std::max(fullAt_, now) + interval_;
    if (fullAt - now > burst_ * interval_) {
      return false;
    }
    fullAt_ = fullAt;
    return true;
  }

  void refill() { fullAt_ = {}; }

 private:
  int burst_;
  Clock::duration interval_;
  Instant fullAt_{};
};

}  // namespace ownerguard
