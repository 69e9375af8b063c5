#pragma once

#include <array>
#include <utility>

#include "base/time.h"

namespace ownerguard {

// Tells when something has happened 20 times within a minute.
class Burst {
 public:
  static constexpr std::size_t kSize = 20;

  void add(Instant now) { latest_.at(count_++ % kSize) = now; }
  bool has(std::size_t least, Instant now) const {
    return count_ >= least && now - latest_.at((count_ - least) % kSize) <= std::chrono::minutes(1);
  }
  bool isFull(Instant now) const { return has(kSize, now); }
  // Whether it is full, for the first time in ten minutes of asking.
  bool isNews(Instant now) { return isFull(now) && now >= std::exchange(quietUntil_, now + std::chrono::minutes(10)); }

 private:
  std::array<Instant, kSize> latest_{};  // A ring.
  std::size_t count_ = 0;
  Instant quietUntil_{};
};

}  // namespace ownerguard
