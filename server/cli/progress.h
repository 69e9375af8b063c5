#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <iostream>

#include "base/clock.h"

namespace ownerguard {

// A sweep's progress on standard error: one line that is rewritten on a terminal, and a line now and then elsewhere.
class Progress {
 public:
  void operator()(std::size_t done, std::size_t total, std::size_t objects) {
    const bool finished = done == total;
    if (finished || Clock::now() >= next_) {
      next_ = Clock::now() + std::chrono::milliseconds(terminal_ ? 100 : 5000);
      std::cerr << fmt::format("{}Listed {} of {} kinds, {} objects{}", terminal_ ? "\r" : "", done, total, objects,
                               terminal_ && !finished ? "" : "\n");
    }
  }

 private:
  bool terminal_ = isatty(STDERR_FILENO) != 0;
  Instant next_ = Clock::now() + std::chrono::milliseconds(terminal_ ? 0 : 5000);
};

}  // namespace ownerguard
