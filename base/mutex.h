#pragma once

#include <mutex>

namespace ownerguard {

// With these, clang's -Wthread-safety checks that a member is only used under its mutex.
#ifdef __clang__
#define THREAD_SAFETY(attribute) __attribute__((attribute))
#else
#define THREAD_SAFETY(attribute)
#endif
#define GUARDED_BY(mutex) THREAD_SAFETY(guarded_by(mutex))
#define REQUIRES(mutex) THREAD_SAFETY(requires_capability(mutex))

class THREAD_SAFETY(capability("mutex")) Mutex : public std::mutex {};

class THREAD_SAFETY(scoped_lockable) Lock : public std::unique_lock<std::mutex> {
 public:
  explicit Lock(Mutex& mutex) THREAD_SAFETY(acquire_capability(mutex)) : unique_lock(mutex) {}
  ~Lock() THREAD_SAFETY(release_capability()) = default;

  void lock() THREAD_SAFETY(acquire_capability()) { unique_lock::lock(); }
  void unlock() THREAD_SAFETY(release_capability()) { unique_lock::unlock(); }
};

}  // namespace ownerguard
