#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <list>
#include <thread>

#include "base/mutex.h"
#include "base/time.h"

namespace ownerguard {

// One accepted connection. Its thread blocks on the socket with no timeout, and is woken by a shutdown of the socket
// when it runs out of time: so a request costs no system call for deadlines, and an idle connection nothing at all.
class Peer {
 public:
  explicit Peer(int socket) : socket_(socket) {}

  int socket() const { return socket_; }
  bool isLate() const { return late_; }

  // No request is under way, so the connection may be closed sooner, to make room or to stop.
  void idleFor(Clock::duration time) {
    const Instant now = Clock::now();
    deadline_ = now + time;
    idleSince_ = now;
  }

  void busyUntil(Instant deadline) {
    deadline_ = deadline;
    idleSince_ = kBusy;
  }

 private:
  friend class Peers;

  static constexpr Instant kBusy = Instant::max();

  bool isIdle() const { return idleSince_.load() != kBusy; }

  const int socket_;
  std::atomic<Instant> deadline_ = Instant::max();
  std::atomic<Instant> idleSince_ = Clock::now();
  std::atomic<bool> late_ = false;
  // These two are under the lock of Peers.
  bool dismissed_ = false;
  std::jthread thread_;
};

// The open connections of one port, each with a thread of its own. Thread-safe.
class Peers {
 public:
  Peers(std::size_t capacity, std::function<void(Peer&)> serve);
  // Closes the idle connections, and waits for the others.
  ~Peers();

  // Takes the socket. When full, it closes the connection that has been idle longest. Where there is none, it closes
  // the new one and returns false.
  bool add(int socket);

 private:
  bool makeRoom() REQUIRES(mutex_);
  void dismiss(Peer& peer) REQUIRES(mutex_);
  void enforceDeadlines(Instant now) REQUIRES(mutex_);

  const std::size_t capacity_;
  const std::function<void(Peer&)> serve_;
  Mutex mutex_;
  std::condition_variable changed_;
  std::list<Peer> peers_ GUARDED_BY(mutex_);
  std::size_t dismissed_ GUARDED_BY(mutex_) = 0;
  std::jthread lastEnded_ GUARDED_BY(mutex_);
  bool stopping_ GUARDED_BY(mutex_) = false;
  std::jthread watchdog_;
};

}  // namespace ownerguard
