#pragma once

#include <optional>
#include <string>

#include "base/burst.h"
#include "base/lru_table.h"
#include "base/mutex.h"
#include "policies/engine/engine.h"

namespace ownerguard {

// Notices writers that keep losing to each other over one object's status. Thread-safe.
class ConflictLoops {
 public:
  // Counts the verdict's stale write. At the 20th within a minute, and then not again until the object has gone ten
  // minutes without such a run, returns a message that names both writers. Dry runs do not count.
  std::optional<std::string> observe(const Write& write, const Verdict& verdict, Instant now);

 private:
  Mutex mutex_;
  LruTable<Burst> records_ GUARDED_BY(mutex_){2048};
};

}  // namespace ownerguard
