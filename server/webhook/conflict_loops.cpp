#include "server/webhook/conflict_loops.h"

#include <fmt/format.h>

#include <algorithm>

#include "policies/model/managed_fields.h"

namespace ownerguard {

std::optional<std::string> ConflictLoops::observe(const Write& write, const Verdict& verdict, Instant now) {
  // In any mode: where ownerguard lets a stale write through, Kubernetes refuses it.
  if (write.dryRun || std::ranges::count(verdict.findings, kStatusStale.name, &Finding::rule) == 0) {
    return {};
  }
  {
    const Lock lock(mutex_);
    Burst& conflicts = records_[write.uid()];
    conflicts.add(now);
    if (!conflicts.isNews(now)) {
      return {};
    }
  }
  return fmt::format(
      "ownerguard {}: {} status writes within a minute were stale, and Kubernetes stores none of them. {} keeps losing "
      "to {}. "
      "Read the object again before each retry, or let one controller write this status",
      kStatusStale.name, Burst::kSize, Writer::of(write).describe(), lastWriters(write).describe());
}

}  // namespace ownerguard
