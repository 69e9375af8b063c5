#pragma once

#include <semaphore.h>

#include <atomic>
#include <cstddef>
#include <utility>
#include <vector>

namespace ownerguard {

// Lets a few threads in at a time, in the order in which they came. When hundreds can run at once, one that is
// preempted inside malloc or a lock waits for all the others, and some reviews lose that race again and again.
class Turnstile {
 public:
  // Must be given up before anything that can block.
  class Turn {
   public:
    // Null for a thread that does not queue.
    explicit Turn(Turnstile* turnstile) : turnstile_(turnstile) {
      while (turnstile_ != nullptr && sem_wait(&turnstile_->seat(ticket_)) != 0) {
      }
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { giveUp(); }

    void giveUp() {
      if (Turnstile* const turnstile = std::exchange(turnstile_, nullptr)) {
        turnstile->callNext();
      }
    }

   private:
    Turnstile* turnstile_;
    std::size_t ticket_ = turnstile_ == nullptr ? 0 : turnstile_->issued_++;
  };

  explicit Turnstile(std::size_t width) {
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
