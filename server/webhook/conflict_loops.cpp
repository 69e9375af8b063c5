#include "server/webhook/conflict_loops.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "policies/model/managed_fields.h"

namespace ownerguard {
namespace {

constexpr std::chrono::minutes kWindow{1};
constexpr std::chrono::minutes kQuietPeriod{10};

}  // namespace

std::optional<std::string> ConflictLoops::observe(const Write& write, const Verdict& verdict, Instant now) {
  // In any mode: where ownerguard lets a stale write through, Kubernetes refuses it.
  if (write.dryRun || std::ranges::count(verdict.findings, kStatusStale.name, &Finding::rule) == 0) {
    return {};
  }
  {
    const std::lock_guard lock(mutex_);
    Record& record = records_[write.uid()];
    record.latest.at(record.count++ % kConflicts) = now;
    const bool looping = record.count >= kConflicts && now - record.latest.at(record.count % kConflicts) <= kWindow;
    if (!looping || now < std::exchange(record.quietUntil, now + kQuietPeriod)) {
      return {};
    }
  }
  const std::string_view manager = statusWriter(write);
  return fmt::format(
      "ownerguard {}: {} status writes within a minute were stale, and Kubernetes stores none of them. {} keeps losing "
      "to {}. "
      "Read the object again before each retry, or let one controller write this status",
      kStatusStale.name, kConflicts,
      (manager.empty() ? "" : inQuotes(manager) + " of ") + "user " + inQuotes(write.user.name),
      lastWriters(write).describe());
}

}  // namespace ownerguard
