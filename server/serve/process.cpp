#include "server/serve/process.h"

#include <malloc.h>

#include "base/environment.h"

namespace ownerguard {

void prepareToServe() {
  setOpenFileLimit();
  std::signal(SIGPIPE, SIG_IGN);
#ifdef __GLIBC__
  // glibc sizes these by the node's cores, not the pod's, and each keeps what its largest review needed.
  mallopt(M_ARENA_MAX, 2);  // NOLINT(concurrency-mt-unsafe): there is one thread.
  // Each review's large allocations would otherwise sweep up the small ones of the last.
  mallopt(M_MXFAST, 0);  // NOLINT(concurrency-mt-unsafe)
  // A large body then lands on pages that the last one has already faulted in.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);   // NOLINT(concurrency-mt-unsafe)
  mallopt(M_TRIM_THRESHOLD, 32 << 20);  // NOLINT(concurrency-mt-unsafe)
#endif
}

void releaseFreeMemory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

StopSignals::StopSignals() {
  sigemptyset(&signals_);
  sigaddset(&signals_, SIGINT);
  sigaddset(&signals_, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
}

bool StopSignals::pause(std::chrono::nanoseconds duration) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(duration);
  const timespec wait{.tv_sec = seconds.count(), .tv_nsec = (duration - seconds).count()};
  const bool came = sigtimedwait(&signals_, nullptr, &wait) > 0;
  hasCome_ = hasCome_ || came;
  return !came;
}

}  // namespace ownerguard
