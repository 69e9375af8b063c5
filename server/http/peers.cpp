#include "server/http/peers.h"

#include <sys/socket.h>
#include <unistd.h>

#include <system_error>
#include <utility>

namespace ownerguard {
namespace {

using namespace std::chrono_literals;

// Dismissed connections whose threads have not ended yet.
constexpr std::size_t kMaxLeaving = 64;

}  // namespace

Peers::Peers(std::size_t capacity, std::function<void(Peer&)> serve)
    : capacity_(capacity), serve_(std::move(serve)), watchdog_([this] {
        Lock lock(mutex_);
        while (!stopping_ || !peers_.empty()) {
          enforceDeadlines(Clock::now());
          changed_.wait_for(lock, stopping_ ? 10ms : 250ms);
        }
      }) {}

Peers::~Peers() {
  const Lock lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
}

bool Peers::add(int socket) {
  const Lock lock(mutex_);
  if (!makeRoom()) {
    ::close(socket);
    return false;
  }
  const auto peer = peers_.emplace(peers_.end(), socket);
  try {
    peer->thread_ = std::jthread([this, peer] {
      serve_(*peer);
      // A thread cannot join itself, so each joins the one that ended before it.
      std::jthread previous;
      const Lock ending(mutex_);
      previous = std::exchange(lastEnded_, std::move(peer->thread_));
      dismissed_ -= peer->dismissed_ ? 1 : 0;
      ::close(peer->socket_);
      peers_.erase(peer);
    });
  } catch (const std::system_error&) {
    peers_.erase(peer);
    ::close(socket);
    return false;
  }
  return true;
}

bool Peers::makeRoom() {
  if (peers_.size() - dismissed_ < capacity_) {
    return true;
  }
  Peer* oldest = nullptr;
  for (Peer& peer : peers_) {
    if (peer.isIdle() && !peer.dismissed_ &&
        (oldest == nullptr || peer.idleSince_.load() < oldest->idleSince_.load())) {
      oldest = &peer;
    }
  }
  if (oldest == nullptr || dismissed_ >= kMaxLeaving) {
    return false;
  }
  dismiss(*oldest);
  return true;
}

// A request that has already arrived can still be read and answered.
void Peers::dismiss(Peer& peer) {
  if (!std::exchange(peer.dismissed_, true)) {
    ++dismissed_;
    ::shutdown(peer.socket_, SHUT_RD);
  }
}

void Peers::enforceDeadlines(Instant now) {
  for (Peer& peer : peers_) {
    if (now > peer.deadline_.load()) {
      // The first time, it may still be told why.
      ::shutdown(peer.socket_, peer.late_.exchange(true) ? SHUT_RDWR : SHUT_RD);
    } else if (stopping_ && peer.isIdle()) {
      dismiss(peer);
    }
  }
}

}  // namespace ownerguard
