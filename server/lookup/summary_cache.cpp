#include "server/lookup/summary_cache.h"

#include <algorithm>

namespace ownerguard {
namespace {

using namespace std::chrono_literals;

// Another replica may see an object get a new owner, so this is how long a DELETE can go unnoticed.
constexpr Clock::duration kLifetime = 2s;
// One that took longer to make lasts longer, so that a huge cluster is not listed all the time.
constexpr int kLifetimePerCost = 20;
constexpr Clock::duration kLongestLifetime = 30s;
constexpr Clock::duration kCostly = 250ms;

std::shared_ptr<const AncestorSummary> asIncomplete(AncestorSummary summary) {
  summary.isComplete = false;
  return std::make_shared<const AncestorSummary>(summary);
}

}  // namespace

std::shared_ptr<const AncestorSummary> SummaryCache::find(const std::string& ns, Instant now) {
  const Lock lock(mutex_);
  const Entry* const entry = entries_.find(ns);
  return entry != nullptr && now < entry->expires ? entry->summary : nullptr;
}

void SummaryCache::add(const std::string& ns, const AncestorSummary& summary, Instant began, Instant now) {
  const Lock lock(mutex_);
  Entry& entry = entries_[ns];
  entry.wasCostly = now - began > kCostly;
  entry.expires =
      began + (ns.empty() ? std::clamp(kLifetimePerCost * (now - began), kLifetime, kLongestLifetime) : kLifetime);
  if (began >= entry.changingUntil) {
    entry.summary = std::make_shared<const AncestorSummary>(summary);
  } else {
    entry.summary = entry.wasCostly ? asIncomplete(summary) : nullptr;
  }
}

void SummaryCache::noteNewOwner(const Write& write, Instant now) {
  const Lock lock(mutex_);
  for (const std::string& ns : {write.ns, std::string()}) {
    // With no summary to say otherwise, any stored object may lie above a claim.
    Entry* const known = entries_.find(ns);
    const bool mayBeAbove = write.operation == Operation::update &&
                            (known == nullptr || !known->summary || known->summary->mayHold(write.uid()));
    if (write.isVolumeClaim() || mayBeAbove) {
      Entry& entry = entries_[ns];
      entry.changingUntil = now + 1s;
      entry.summary = entry.summary && entry.wasCostly ? asIncomplete(*entry.summary) : nullptr;
    }
  }
}

}  // namespace ownerguard
