#include "server/webhook/handler.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "server/telemetry/log.h"
#include "server/webhook/review.h"

namespace ownerguard {
namespace {

// A larger review would keep its slot for too long.
constexpr std::size_t kLargestQueued = 64UL << 10U;

const char* outcomeInLog(const Finding& finding) {
  if (finding.withheld != Withheld::nothing) {
    return finding.withheld == Withheld::denial ? "wouldDeny" : "wouldRepair";
  }
  return finding.repaired ? "repaired" : finding.mode == Mode::deny ? "denied" : "allowed";
}

void logVerdict(const std::string& reviewUid, const Write& write, const Verdict& verdict) {
  if (verdict.findings.empty() && verdict.lookups.unknown.empty()) {
    return;
  }
  constexpr std::array kOperations{"CREATE", "UPDATE", "DELETE"};
  const std::string apiVersion = write.apiVersion();
  const auto line = [&](Level level, std::string_view message, LogFields fields) {
    fields.insert(fields.end(),
                  {{"operation", kOperations.at(static_cast<std::size_t>(write.operation))},
                   {"apiVersion", apiVersion},
                   {"kind", write.kind.kind},
                   {"subresource", write.subresource},
                   {"namespace", write.ns},
                   {"name", write.name.empty() ? write.object["metadata"]["generateName"].text() : write.name},
                   {"user", write.user.name},
                   {"dryRun", write.dryRun ? "true" : ""},
                   {"review", reviewUid}});
    log(level, message, fields);
  };
  for (const Finding& finding : verdict.findings) {
    line(finding.mode == Mode::audit ? Level::info : Level::warning, finding.repaired ? "repair" : "finding",
         {{"rule", finding.rule},
          {"mode", nameOf(finding.mode)},
          {"outcome", outcomeInLog(finding)},
          {"message", finding.message()},
          {"notice", finding.isNotice ? "true" : ""},
          {"exception", finding.exception}});
  }
  if (!verdict.lookups.unknown.empty()) {
    std::vector<std::string> reasons;
    reasons.reserve(verdict.lookups.unknown.size());
    for (const UnknownLookup& unknown : verdict.lookups.unknown) {
      reasons.push_back(unknown.describe() + ": " + unknown.why);
    }
    line(Level::warning, "lookup unknown", {{"reason", firstFew(reasons)}});
  }
}

}  // namespace

std::string ReviewHandler::answer(Phase phase, const PaddedText& body, Instant arrived, std::string_view timeout) {
  ConcurrencyLimit::Slot slot(body.view().size() <= kLargestQueued ? &limit_ : nullptr);
  const std::shared_ptr<const Rulebook> rulebook = rulebook_.get();
  Review review = readReview(body, *rulebook);
  Verdict verdict;
  if (review.write) {
    ClusterLookup lookup(cluster_, {arrived, arrived + lookupBudget(timeout), [&] { slot.release(); }});
    review.write->history = &history_;
    verdict = judge(*rulebook, phase, *review.write, lookup);
    slot.release();
    if (auto other = observer_ ? observer_(phase, *review.write, verdict) : std::nullopt) {
      verdict = std::move(*other);
    }
    remember(*review.write, verdict);
    logVerdict(review.uid, *review.write, verdict);
  }
  for (const Finding& finding : verdict.findings) {
    finding.repaired ? metrics_.countRepair(finding.rule) : metrics_.countFinding(finding.rule, nameOf(finding.mode));
  }
  metrics_.countLookups(verdict.lookups.present, verdict.lookups.absent, verdict.lookups.unknown.size());
  metrics_.countReview(nameOf(phase), verdict.denied(), Clock::now() - arrived);
  return writeResponse(review, verdict);
}

void ReviewHandler::remember(const Write& write, const Verdict& verdict) {
  const Instant now = Clock::now();
  if (const auto message = conflictLoops_.observe(write, verdict, now)) {
    const bool queued = events_.warn(write, "StatusConflictLoop", *message);
    log(Level::warning, "conflict loop",
        {{"message", *message},
         {"event", queued ? "queued" : "dropped"},
         {"kind", write.kind.kind},
         {"namespace", write.ns},
         {"name", write.name}});
  }
  if (write.dryRun || verdict.denied()) {
    return;
  }
  trash_.hearCause(write, verdict.doomed);
  // A controller shows its warnings to nobody.
  for (const Finding& finding : verdict.findings) {
    const bool isWarnedOf = finding.isNotice && finding.mode == Mode::warn;
    if (isWarnedOf && finding.rule == kProtectionEnded.name) {
      events_.warn(write, "ProtectionEnded",
                   fmt::format("{} (written by {})", finding.message(), inQuotes(write.user.name)));
    } else if (isWarnedOf && finding.rule == kStatusWriteLoop.name) {
      events_.warn(write, "StatusWriteLoop", finding.message());
    }
  }
  if (write.operation == Operation::remove ||
      (write.operation == Operation::update && write.owners != write.oldOwners)) {
    cluster_.owners.markChanging(write.uid(), now);
  }
  if (!write.owners.empty() && write.owners != write.oldOwners) {
    cluster_.summaries.noteNewOwner(write, now);
  }
}

std::string probeWarning(Phase phase) { return fmt::format("ownerguard: the {} webhook was called", nameOf(phase)); }

std::string answerProbe(Phase phase, const PaddedText& body) {
  return writeResponse(readReview(body.view()), {.remarks = {probeWarning(phase)}});
}

}  // namespace ownerguard
