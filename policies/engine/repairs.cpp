#include <fmt/format.h>

#include "base/text.h"
#include "policies/engine/judgement.h"

namespace ownerguard {
namespace {

// One repair can clear the way for another. Only policies that contradict each other need more rounds.
constexpr int kMaxRepairRounds = 4;

bool isAmong(Withheld which, std::string_view name, Judgement& judgement) {
  return judgement.modes.observes(name, judgement.evidence) == (which == Withheld::repair);
}

std::optional<Mending> mendingOf(const BuiltIn& builtIn, Withheld which, Judgement& judgement) {
  const auto& own = builtIn.rule->repair;
  if (!builtIn.repairs || !own || !meetsTrigger(judgement.write, own->trigger) ||
      (own->isForRestoreUsers && !matchesAny(judgement.rulebook.settings().restoreUsers, judgement.write.user.name))) {
    return {};
  }
  const auto mending = own->plan(judgement.write, judgement.evidence);
  const bool isWanted = mending && isAmong(which, builtIn.rule->name, judgement) &&
                        (own->isForRestoreUsers ||
                         judgement.modes.settle(builtIn, Severity::full, judgement.evidence).mode >= Mode::warn);
  return isWanted ? mending : std::nullopt;
}

std::optional<Mending> mendingOf(const BoundRule& bound, Withheld which, Judgement& judgement) {
  const auto& [policy, rule] = bound;
  const Decision decision = judgement.modes.decide(bound, rule->severity);
  if (!policy->repair || !rule->clause->need().repairs || decision.mode == Mode::off ||
      !judgement.write.canChangeOwners()) {
    return {};
  }
  const ClauseInput input = judgement.inputFor(*policy);
  const auto breach = rule->clause->judge(*rule, input);
  if (!breach || !breach->repair || !isAmong(which, policy->name, judgement) ||
      judgement.modes.settle(bound, rule->severity, judgement.evidence).mode < Mode::warn) {
    return {};
  }
  return Mending{breach->problem, breach->repair(), !breach->stored && decision.wouldDeny(), policy->isNotice};
}

// Changing references can take the permission to delete, and a repair must not get a sound write refused.
bool mayCarryOut(const Mending& mending, Judgement& judgement) {
  const Write& write = judgement.write;
  return mending.repair.outcome == Repair::Outcome::possible &&
         (write.operation != Operation::update || write.origin == Origin::storage || mending.isNeeded ||
          meetsTrigger(write, Trigger::severalControllers) ||
          judgement.evidence.permissionToDelete(write) == Presence::present);
}

}  // namespace

std::vector<Finding> repair(Judgement& judgement, Withheld which) {
  Write& write = judgement.write;
  const bool isMade = which == Withheld::nothing;
  if ((!isMade && !judgement.rulebook.settings().observe) || !write.canChangeLabels() || write.isTerminating() ||
      versionOrder(write) == VersionOrder::older) {
    return {};
  }
  std::vector<Finding> repairs;
  const auto carryOut = [&](std::string_view name, std::optional<Mending> mending) {
    if (mending && mayCarryOut(*mending, judgement)) {
      write.owners = std::move(mending->repair.owners);
      write.restoredLabel = mending->repair.restoredLabel ? mending->repair.restoredLabel : write.restoredLabel;
      repairs.push_back({.rule = std::string(name),
                         .problem = fmt::format("{}; {}{}", mending->problem, isMade ? "" : "would have ",
                                                mending->repair.explanation),
                         .repaired = isMade,
                         .withheld = which,
                         .isNotice = mending->isNotice});
    }
  };
  for (int round = 0; round < kMaxRepairRounds; ++round) {
    const std::size_t before = repairs.size();
    for (const BuiltIn& builtIn : judgement.rulebook.builtIns()) {
      carryOut(builtIn.rule->name, mendingOf(builtIn, which, judgement));
    }
    for (const BoundRule& bound : judgement.matched) {
      carryOut(bound.policy->name, mendingOf(bound, which, judgement));
    }
    if (repairs.size() == before) {
      break;
    }
  }
  return repairs;
}

}  // namespace ownerguard
