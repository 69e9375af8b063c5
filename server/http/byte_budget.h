#pragma once

#include <condition_variable>
#include <cstddef>

#include "base/mutex.h"
#include "base/time.h"

namespace ownerguard {

// Caps the bytes that requests hold at one time. Thread-safe.
class ByteBudget {
 public:
  // One request's part, given back when it goes.
  class Share {
   public:
    explicit Share(ByteBudget& budget) : budget_(budget) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;

    ~Share() {
      const Lock lock(budget_.mutex_);
      budget_.free_ += bytes_;
      budget_.freed_.notify_all();
    }

    // False if there was no room by the deadline.
    bool growTo(std::size_t bytes, Instant deadline) {
      if (bytes <= bytes_) {
        return true;
      }
      Lock lock(budget_.mutex_);
      if (!budget_.freed_.wait_until(lock, deadline,
                                     [&]() REQUIRES(budget_.mutex_) { return budget_.free_ >= bytes - bytes_; })) {
        return false;
      }
      budget_.free_ -= bytes - bytes_;
      bytes_ = bytes;
      return true;
    }

   private:
    ByteBudget& budget_;
    std::size_t bytes_ = 0;
  };

  explicit ByteBudget(std::size_t bytes) : free_(bytes) {}

 private:
  Mutex mutex_;
  std::condition_variable freed_;
  std::size_t free_ GUARDED_BY(mutex_);
};

}  // namespace ownerguard
