#include "policies/engine/engine.h"

#include <algorithm>
#include <utility>

#include "policies/engine/judgement.h"
#include "policies/load/policy_objects.h"
#include "policies/model/status_history.h"

namespace ownerguard {
namespace {

bool reachesValidation(const Write& write) { return !meetsTrigger(write, Trigger::severalControllers); }

Verdict mutate(Judgement& judgement) {
  const Write& write = judgement.write;
  const Owners sent = write.owners;
  Verdict repaired{repair(judgement, Withheld::nothing)};
  repaired.repairedOwners = write.owners == sent ? std::nullopt : std::optional(write.owners);
  repaired.restoredLabel = write.restoredLabel;

  const bool isReportedLater = reachesValidation(write);
  for (Finding& withheld : repair(judgement, Withheld::repair)) {
    isReportedLater ? repaired.remarks.push_back(withheld.message()) : repaired.findings.push_back(std::move(withheld));
  }

  Verdict verdict{.remarks = std::move(repaired.remarks)};
  checkBuiltIns(judgement, Phase::mutating, verdict);
  if (!verdict.denied()) {
    std::ranges::move(verdict.findings, std::back_inserter(repaired.findings));
    repaired.remarks = std::move(verdict.remarks);
    return repaired;
  }
  // The write ends here, and a policy may know why it could not be repaired.
  if (versionOrder(write) != VersionOrder::older) {
    checkPolicies(judgement, Phase::mutating, verdict);
  }
  return verdict;
}

Verdict validate(Judgement& judgement) {
  const Write& write = judgement.write;
  const Rulebook& rulebook = judgement.rulebook;
  Verdict verdict;
  if (write.origin != Origin::storage) {
    // Only this phase sees what other webhooks have added. It then judges the object that the repairs would have left.
    const bool isUnreported = reachesValidation(write);
    verdict.findings = repair(judgement, Withheld::repair);
    verdict.findings.resize(isUnreported ? verdict.findings.size() : 0);
  } else if (write.subresource.empty()) {
    // No cluster stores what that phase refuses, but a dump can hold anything.
    checkBuiltIns(judgement, Phase::mutating, verdict);
  }
  if (meetsTrigger(write, Trigger::deletion)) {
    judgement.search = std::make_unique<DeletionSearch>(
        write, judgement.evidence, rulebook.ties(),
        rulebook.isOn(kProtected) ? firstListsOfProtection() : std::vector<ListQuery>());
  }
  checkBuiltIns(judgement, Phase::validating, verdict);
  checkPolicies(judgement, Phase::validating, verdict);
  return verdict;
}

// A 409 must be curable by a re-read.
void relentIfRetriesFail(const Write& write, std::vector<Finding>& findings) {
  const auto mayRelent = [](const Finding& finding) { return finding.relents && finding.mode == Mode::deny; };
  if (write.history == nullptr || std::ranges::none_of(findings, mayRelent) || write.history->countRefusal(write)) {
    return;
  }
  for (Finding& finding : findings) {
    if (mayRelent(finding)) {
      finding.mode = Mode::warn;
      finding.fix += " (allowed, as retries did not cure it)";
    }
  }
}

void dropWhatIsMoot(const Write& write, Verdict& verdict) {
  if (verdict.denied()) {
    std::erase_if(verdict.findings, [](const Finding& one) { return one.foretells && one.mode != Mode::deny; });
  }
  // A stored object that is on its way out has usually just lost its owner. Only owning itself can keep it from going.
  if (write.origin == Origin::storage && write.subresource.empty() &&
      write.object["metadata"]["deletionTimestamp"].isSet()) {
    std::erase_if(verdict.findings, [](const Finding& one) { return one.rule != kOwnerSelf.name; });
  }
}

}  // namespace

Verdict judge(const Rulebook& rulebook, Phase phase, Write write, Lookup& lookup) {
  if (isOwnKind(write.kind) && write.origin != Origin::storage) {
    // Replicas write the status side by side.
    if (!write.subresource.empty()) {
      return {};
    }
    // No setting and no exemption lets in what would be skipped.
    if (const std::string mistake = phase == Phase::validating ? mistakeIn(write) : ""; !mistake.empty()) {
      return {.findings = {{kPolicyInvalid, Mode::deny, mistake}}};
    }
  }
  // A newer version means that oldObject came from a cache that is behind: the API server will ask again.
  if (isExempt(rulebook.settings(), write) || versionOrder(write) == VersionOrder::newer) {
    return {};
  }
  Judgement judgement(rulebook, std::move(write), lookup);
  Verdict verdict = phase == Phase::mutating ? mutate(judgement) : validate(judgement);
  relentIfRetriesFail(judgement.write, verdict.findings);
  dropWhatIsMoot(judgement.write, verdict);
  verdict.lookups = judgement.evidence.tally();
  return verdict;
}

}  // namespace ownerguard
