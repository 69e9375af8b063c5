#pragma once

#include <memory>
#include <utility>

#include "base/mutex.h"

namespace ownerguard {

// A shared_ptr that one thread replaces while others take copies. libstdc++'s atomic one spins, which wastes a time
// slice whenever its holder is preempted.
template <typename Held>
class SharedSlot {
 public:
  explicit SharedSlot(std::shared_ptr<Held> held = {}) : held_(std::move(held)) {}

  std::shared_ptr<Held> get() const {
    const Lock lock(mutex_);
    return held_;
  }

  void set(std::shared_ptr<Held> held) {
    const Lock lock(mutex_);
    held_.swap(held);
  }

 private:
  mutable Mutex mutex_;
  std::shared_ptr<Held> held_ GUARDED_BY(mutex_);
};

}  // namespace ownerguard
