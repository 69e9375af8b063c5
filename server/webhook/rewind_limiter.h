#pragma once

#include <mutex>

#include "base/lru_table.h"
#include "base/time.h"
#include "policies/engine.h"

namespace ownerguard {

// Keeps a 409 curable. Some controllers copy a child's generation, and clocks differ, so a re-read does not always end
// a rewind. After three refusals over ten seconds with no status stored between, an object's rewinds are only warned
// about, for ten minutes. Thread-safe.
class RewindLimiter {
 public:
  // Counts the verdict's refusal, or turns it into a warning.
  void apply(const Write& write, Verdict& verdict, Instant now);

 private:
  struct Record {
    std::size_t storedStatus = 0;  // A hash.
    int refusals = 0;
    Instant firstRefusal{};
    Instant lenientUntil{};
  };

  bool isExhausted(const Write& write, Instant now);

  std::mutex mutex_;
  LruTable<Record> records_{8192};
};

}  // namespace ownerguard
