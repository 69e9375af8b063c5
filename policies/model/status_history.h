#pragma once

#include <array>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "base/burst.h"
#include "base/lru_table.h"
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

 private:
  struct Record {
    std::optional<std::int64_t> generation{};
    std::int64_t version = 0;  // That the last write replaced.
    std::array<std::optional<std::uint64_t>, 4> left{};
    Burst idleWrites{};
    std::vector<Writer> writers{};
  };

  std::function<Instant()> clock_;
  std::mutex mutex_;
  LruTable<Record> records_{kObjects};
};

}  // namespace ownerguard
