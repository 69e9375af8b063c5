#include "server/telemetry/backlog.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <utility>

#include "base/time.h"

namespace ownerguard {

// O_NONBLOCK would also apply to every other process that shares the descriptor, such as a shell.
bool Backlog::isWritable(std::chrono::milliseconds timeout) const {
  pollfd wanted{.fd = descriptor_, .events = POLLOUT, .revents = 0};
  return ::poll(&wanted, 1, static_cast<int>(timeout.count())) == 1;
}

std::string_view Backlog::writeSome(std::string_view text) const {
  while (!text.empty() && isWritable({})) {
    // A pipe that is writable takes this much without waiting.
    const ssize_t size = ::write(descriptor_, text.data(), std::min<std::size_t>(text.size(), PIPE_BUF));
    if (size <= 0) {
      return errno == EAGAIN || errno == EINTR ? text : "";
    }
    text.remove_prefix(static_cast<std::size_t>(size));
  }
  return text;
}

bool Backlog::catchUp() {
  waiting_.erase(0, waiting_.size() - writeSome(waiting_).size());
  return waiting_.empty();
}

void Backlog::add(std::string_view line) {
  const Lock lock(mutex_);
  if (catchUp()) {
    waiting_ = writeSome(line);
  } else if (waiting_.size() + line.size() <= limit_) {
    waiting_ += line;
  } else {
    ++dropped_;
  }
}

bool Backlog::flush(std::chrono::milliseconds timeout) {
  const Instant deadline = Clock::now() + timeout;
  while (true) {
    if (const Lock lock(mutex_); catchUp()) {
      return true;
    }
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    if (left.count() <= 0 || !isWritable(left)) {
      return false;
    }
  }
}

std::size_t Backlog::takeDropped() {
  const Lock lock(mutex_);
  return std::exchange(dropped_, 0);
}

}  // namespace ownerguard
