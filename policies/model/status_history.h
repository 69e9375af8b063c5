#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "base/burst.h"
#include "base/lru_table.h"
#include "base/mutex.h"
#include "policies/model/managed_fields.h"

namespace ownerguard {

// Hashes of the statuses that the most recently written objects have had. Thread-safe.
class StatusHistory {
 public:
  static constexpr std::size_t kObjects = 4096;

  struct Loop {
    std::vector<Writer> writers;
    bool goesBack;  // To a status just left. Otherwise the write changes only times or an order.
    bool isNews;
  };

  explicit StatusHistory(std::function<Instant()> clock = Clock::now) : clock_(std::move(clock)) {}

  // Takes note of a status write, and says if it is one of a burst that makes no progress.
  std::optional<Loop> note(const Write& write);
  // Counts the refusal of a rewind, and returns whether it is to stand. Some controllers copy a child's generation, and
  // clocks differ, so a re-read does not always end one. After three refusals over ten seconds with no status stored
  // between, none stands for ten minutes.
  bool countRefusal(const Write& write);

 private:
  struct Record {
    std::optional<std::int64_t> generation{};
    std::int64_t version = 0;  // That the last write replaced.
    std::array<std::optional<std::uint64_t>, 4> left{};
    Burst idleWrites{};
    std::vector<Writer> writers{};
  };

  struct Refusals {
    std::size_t storedStatus = 0;  // A hash.
    int count = 0;
    Instant first{};
    Instant lenientUntil{};
  };

  std::function<Instant()> clock_;
  Mutex mutex_;
  LruTable<Record> records_ GUARDED_BY(mutex_){kObjects};
  LruTable<Refusals> refusals_ GUARDED_BY(mutex_){2 * kObjects};
};

}  // namespace ownerguard
