#include "server/webhook/rewind_limiter.h"

#include <algorithm>

namespace ownerguard {
namespace {

constexpr int kRefusals = 3;
constexpr std::chrono::seconds kRefusalSpan{10};
constexpr std::chrono::minutes kLeniency{10};

bool isRefusedRewind(const Finding& finding) { return finding.relents && finding.mode == Mode::deny; }

}  // namespace

void RewindLimiter::apply(const Write& write, Verdict& verdict, Instant now) {
  if (std::ranges::none_of(verdict.findings, isRefusedRewind) || !isExhausted(write, now)) {
    return;
  }
  for (Finding& finding : verdict.findings) {
    if (isRefusedRewind(finding)) {
      finding.mode = Mode::warn;
      finding.message += " (allowed, as retries did not cure it)";
    }
  }
}

bool RewindLimiter::isExhausted(const Write& write, Instant now) {
  // Not the resourceVersion, which a write to the spec or the metadata moves too.
  const std::size_t storedStatus = std::hash<std::string>()(write.oldObject["status"].json());
  const std::lock_guard lock(mutex_);
  Record& kept = records_[write.uid()];
  Record scratch = kept;
  Record& record = write.dryRun ? scratch : kept;
  if (now < record.lenientUntil) {
    return true;
  }
  if (record.refusals == 0 || record.storedStatus != storedStatus) {
    record = {.storedStatus = storedStatus, .firstRefusal = now};
  }
  if (record.refusals >= kRefusals && now - record.firstRefusal >= kRefusalSpan) {
    record = {.lenientUntil = now + kLeniency};
    return true;
  }
  ++record.refusals;
  return false;
}

}  // namespace ownerguard
