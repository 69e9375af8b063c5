#pragma once

#include <memory>
#include <mutex>
#include <utility>

namespace ownerguard {

// A shared_ptr that one thread replaces while others take copies. libstdc++'s atomic one spins, which wastes a time
// slice whenever its holder is preempted.
template <typename Held>
class SharedSlot {
 public:
  explicit SharedSlot(std::shared_ptr<Held> held = {}) : held_(std::move(held)) {}

  std::shared_ptr<Held> get() const {
    const std::lock_guard lock(mutex_);
    return held_;
  }

  void set(std::shared_ptr<Held> held) {
    const std::lock_guard lock(mutex_);
    held_.swap(held);
  }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<Held> held_;
};

}  // namespace ownerguard
