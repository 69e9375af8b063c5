#pragma once

#include <semaphore.h>

#include <atomic>
#include <cstddef>
#include <utility>
#include <vector>

namespace ownerguard {

// Lets a few threads in at a time, in the order in which they came. When hundreds can run at once, one that is
// preempted inside malloc or a lock waits for all the others, and some reviews lose that race again and again.
class ConcurrencyLimit {
 public:
  // Must be given up before anything that can block.
  class Slot {
   public:
    // Null for a thread that does not queue.
    explicit Slot(ConcurrencyLimit* limit) : limit_(limit) {
      while (limit_ != nullptr && sem_wait(&limit_->seat(ticket_)) != 0) {
      }
    }
    Slot(const Slot&) = delete;
    Slot& operator=(const Slot&) = delete;
    ~Slot() { release(); }

    void release() {
      if (ConcurrencyLimit* const limit = std::exchange(limit_, nullptr)) {
        limit->callNext();
      }
    }

   private:
    ConcurrencyLimit* limit_;
    std::size_t ticket_ = limit_ == nullptr ? 0 : limit_->issued_++;
  };

  explicit ConcurrencyLimit(std::size_t width) {
    for (sem_t& seat : seats_) {
      sem_init(&seat, 0, 0);
    }
    while (called_ < width) {
      callNext();
    }
  }

 private:
  // With more threads than seats, only the order suffers.
  static constexpr std::size_t kSeats = 4096;

  sem_t& seat(std::size_t ticket) { return seats_[ticket % kSeats]; }
  void callNext() { sem_post(&seat(called_++)); }

  std::vector<sem_t> seats_{kSeats};
  std::atomic<std::size_t> issued_ = 0;
  std::atomic<std::size_t> called_ = 0;
};

}  // namespace ownerguard
