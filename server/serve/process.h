#pragma once

#include <chrono>
#include <csignal>

namespace ownerguard {

// Makes the process fit to serve: enough open files, no death by SIGPIPE, and an allocator that keeps
// memory together. Call before any thread starts.
void prepareToServe();

// Gives memory that large reviews have left free back to the system.
void releaseFreeMemory();

// SIGINT and SIGTERM. Construct before any thread starts: they inherit the mask, which leaves the signals to pause().
class StopSignals {
 public:
  StopSignals();

  // False where a signal cut it short.
  bool pause(std::chrono::nanoseconds duration);
  bool hasCome() const { return hasCome_; }

 private:
  sigset_t signals_{};
  bool hasCome_ = false;
};

}  // namespace ownerguard
