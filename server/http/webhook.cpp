#include "server/http/webhook.h"

#include "policies/model/input_error.h"
#include "policies/model/text.h"
#include "server/admission/response.h"
#include "server/log.h"

namespace ownerguard {
namespace {

// A larger review would keep its turn for too long.
constexpr std::size_t kLargestQueued = 64UL << 10U;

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
         {{"rule", finding.rule}, {"mode", nameOf(finding.mode)}, {"message", finding.message}});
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

HttpResponse Webhook::answer(Phase phase, const HttpRequest& request) {
  Turnstile::Turn turn(request.body.view().size() <= kLargestQueued ? &turnstile_ : nullptr);
  const std::shared_ptr<const Rulebook> rulebook = rulebook_.get();
  Review review;
  try {
    review = readReview(request.body, *rulebook);
  } catch (const InputError& error) {
    turn.giveUp();
    return refuseMalformed(phase, error);
  }
  Verdict verdict;
  if (review.write) {
    verdict = judgeWrite(*rulebook, phase, *review.write, request, turn);
    logVerdict(review.uid, *review.write, verdict);
  }
  metrics_.countReview(phase, verdict, Clock::now() - request.arrived);
  return {200, writeResponse(review, verdict), "application/json"};
}

HttpResponse Webhook::answerProbe(Phase phase, const HttpRequest& request) try {
  const Verdict verdict{.findings = {{.rule = "probe", .mode = Mode::warn, .message = probeAnswer(phase)}}};
  return {200, writeResponse(readReview(request.body.view()), verdict), "application/json"};
} catch (const InputError& error) {
  return refuseMalformed(phase, error);
}

HttpResponse Webhook::refuseMalformed(Phase phase, const InputError& error) {
  metrics_.countMalformedReview(phase);
  log(Level::warning, "malformed review", {{"reason", error.what()}});
  return {400, std::string("ownerguard: malformed AdmissionReview: ") + error.what() + '\n'};
}

void Webhook::noteRefusal(Refusal refusal, std::string_view detail) {
  metrics_.countRefusal(refusal);
  const std::lock_guard lock(refusalMutex_);
  if (refusalLines_.take(Clock::now())) {
    log(Level::warning, "refused",
        {{"limit", kRefusalNames.at(static_cast<std::size_t>(refusal))}, {"reason", detail}});
  }
}

Verdict Webhook::judgeWrite(const Rulebook& rulebook, Phase phase, const Write& write, const HttpRequest& request,
                            Turnstile::Turn& turn) {
  ClusterLookup lookup(cluster_,
                       {request.arrived, request.arrived + lookupBudget(request.timeout), [&] { turn.giveUp(); }});
  Verdict verdict = judge(rulebook, phase, write, lookup);
  turn.giveUp();
  const Instant now = Clock::now();
  patience_.apply(write, verdict, now);
  if (record_ != nullptr) {
    record_->add(write, verdict);
  }
  if (const auto message = conflictLoops_.observe(write, verdict, now)) {
    const bool queued = events_.warn(write, "StatusConflictLoop", *message);
    log(Level::warning, "conflict loop",
        {{"message", *message},
         {"event", queued ? "queued" : "dropped"},
         {"kind", write.kind.kind},
         {"namespace", write.ns},
         {"name", write.name}});
  }
  if (write.operation == Operation::update && write.owners != write.oldOwners && !write.dryRun) {
    cluster_.owners.markChanging(write.uid(), now);
  }
  return verdict;
}

}  // namespace ownerguard
