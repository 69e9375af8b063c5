#include "policies/engine.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "policies/format/breach.h"
#include "policies/model/text.h"

namespace ownerguard {
namespace {

// One repair can clear the way for another. Only policies that contradict each other need more rounds.
constexpr int kMaxRepairRounds = 4;

class Judgement {
 public:
  Judgement(const Rulebook& rulebook, Write&& write, Lookup& lookup)
      : rulebook_(rulebook), write_(std::move(write)), evidence_(lookup), clauseInput_{write_, evidence_, matched_} {
    for (const BoundRule& entry : rulebook.rulesFor(write_.kind).selecting(write_.subject())) {
      if (!entry.policy->exempt.covers(write_.user) && entry.rule->match.matches(write_, write_.subject())) {
        matched_.push_back(entry);
      }
    }
  }

  Verdict mutate() {
    const Owners sent = write_.owners;
    std::vector<Finding> repairs = repair();
    checkBuiltIns(Phase::mutating);
    if (!verdict_.denied()) {
      verdict_.findings.insert(verdict_.findings.begin(), repairs.begin(), repairs.end());
      if (write_.owners != sent && !rulebook_.settings().observe) {
        verdict_.repairedOwners = write_.owners;
      }
    } else if (versionOrder(write_) != VersionOrder::older) {
      // The write ends here, and a policy may know why it could not be repaired.
      checkPolicies(Phase::mutating);
    }
    return finish();
  }

  Verdict validate() {
    if (rulebook_.settings().observe && write_.origin != Origin::storage) {
      // The mutating phase has reported these repairs. Judge the object that they would have left.
      repair();
    }
    checkBuiltIns(Phase::validating);
    checkPolicies(Phase::validating);
    return finish();
  }

 private:
  Mode modeFor(Mode configured, Severity severity) const {
    if (configured >= Mode::warn && rulebook_.settings().strict && severity != Severity::undeniable) {
      return Mode::deny;
    }
    return severity == Severity::full ? configured : std::min(configured, Mode::warn);
  }

  void report(Finding finding, const Fault& fault) {
    // A controller that is refused any write may never get as far as removing its finalizer. It does retry a 409.
    const bool holdsUpRemoval = write_.isTerminating() && finding.denial == Denial::forbidden;
    finding.mode = modeFor(finding.mode, holdsUpRemoval ? Severity::undeniable : fault.severity);
    const bool observed = finding.mode == Mode::deny && rulebook_.settings().observe;
    if (observed) {
      finding.mode = Mode::warn;
    }
    finding.message = fmt::format("ownerguard {}{}: {}", finding.rule, observed ? " would deny" : "", fault.message);
    verdict_.findings.push_back(std::move(finding));
  }

  // A policy that only audits must not make anything else louder.
  Mode raisedMode(const Rule& builtIn, Mode mode) const {
    for (const auto& [policy, rule] : matched_) {
      const auto* const raise = std::get_if<Raise>(&rule->clause);
      if (raise != nullptr && policy->mode >= Mode::warn) {
        const auto raised = raise->modes.find(builtIn.name);
        mode = raised == raise->modes.end() ? mode : std::max(mode, raised->second);
      }
    }
    return mode;
  }

  bool isRestoring() const { return matchesAny(rulebook_.settings().restoreUsers, write_.user.name); }

  void checkBuiltIns(Phase phase) {
    if (isTrustedByBuiltInRules(write_)) {
      return;
    }
    std::array<std::optional<bool>, kTriggerCount> met;
    const auto meets = [&](Trigger trigger) {
      std::optional<bool>& known = met.at(static_cast<std::size_t>(trigger));
      return known ? *known : known.emplace(meetsTrigger(write_, trigger));
    };
    const Owners added = phase == Phase::validating && meets(Trigger::ownersChanged) ? write_.addedOwners() : Owners();
    StatusConditions conditions(write_.oldObject, write_.object);
    const RuleInput input{
        write_, added, conditions, evidence_, [this](const OwnerReference& from, const OwnerReference& to) {
          return std::ranges::any_of(
              matched_, [&](const BoundRule& entry) { return namesHandover(entry.rule->clause, from, to); });
        }};
    for (const auto& [rule, mode] : rulebook_.builtIns()) {
      // Going back in time is what a restore is for.
      if (phaseOf(rule->trigger) != phase || (rule->relents && isRestoring()) || !meets(rule->trigger)) {
        continue;
      }
      if (const auto fault = rule->check(input)) {
        report({.rule = std::string(rule->name),
                .mode = raisedMode(*rule, mode),
                .denial = rule->denial,
                .relents = rule->relents},
               *fault);
      }
    }
  }

  std::string messageFor(const PolicyRule& rule, const Breach& breach) const {
    return fmt::format("{}. {}", breach.problem,
                       rule.message ? rule.message->message(write_.subject()) : breach.advice);
  }

  void checkPolicies(Phase phase) {
    const bool judgesStatus =
        phase == Phase::validating && !matched_.empty() && meetsTrigger(write_, Trigger::statusChanged);
    for (const auto& [policy, rule] : matched_) {
      std::optional<Breach> breach;
      if (write_.operation == Operation::remove) {
        breach = findDeleteBreach(*rule, clauseInput_);
      } else if (policy->isAboutStatus ? judgesStatus : write_.canChangeOwners()) {
        breach = (policy->isAboutStatus ? findStatusBreach : findOwnerBreach)(*rule, clauseInput_);
      }
      if (!breach || breach->stored) {
        continue;
      }
      Fault fault{messageFor(*rule, *breach), std::max(rule->severity, breach->severity)};
      if (policy->repair && breach->repair) {
        const Repair repair = breach->repair();
        if (repair.outcome != Repair::Outcome::possible) {
          fault.message += ". Not repaired: " + repair.explanation;
        }
        if (repair.outcome == Repair::Outcome::undecided) {
          fault.severity = Severity::undeniable;
        }
      }
      report({.rule = policy->name, .mode = policy->mode}, fault);
    }
  }

  // Changes the write's references, and returns a finding for each change.
  std::vector<Finding> repair() {
    std::vector<Finding> repairs;
    if (!write_.canChangeOwners() || write_.isTerminating() || versionOrder(write_) == VersionOrder::older) {
      return repairs;
    }
    std::size_t before = 0;
    int round = 0;
    do {
      before = repairs.size();
      stripDeadOwners(repairs);
      for (const BoundRule& entry : matched_) {
        repairWith(entry, repairs);
      }
    } while (repairs.size() > before && ++round < kMaxRepairRounds);
    return repairs;
  }

  void repairWith(const BoundRule& entry, std::vector<Finding>& repairs) {
    const auto breach = entry.policy->repair ? findOwnerBreach(*entry.rule, clauseInput_) : std::nullopt;
    if (!breach || !breach->repair) {
      return;
    }
    const bool isNeeded = !breach->stored && modeFor(entry.policy->mode, entry.rule->severity) == Mode::deny;
    attempt(entry.policy->name, breach->problem, breach->repair(), isNeeded, repairs);
  }

  void stripDeadOwners(std::vector<Finding>& repairs) {
    const auto edit = rulebook_.stripsDeadOwners() && isRestoring() ? dropDeadOwners(write_, evidence_) : std::nullopt;
    if (edit) {
      attempt(kOwnerMissing.name, "a restored reference matches no object, so Kubernetes could delete this one",
              planRepair(write_, *edit, evidence_), edit->drop.size() == write_.owners.size(), repairs);
    }
  }

  void attempt(std::string_view name, const std::string& problem, Repair repair, bool isNeeded,
               std::vector<Finding>& repairs) {
    if (repair.outcome != Repair::Outcome::possible) {
      return;
    }
    // Changing references can take the permission to delete, and a repair must not get a sound write refused.
    if (write_.operation == Operation::update && write_.origin != Origin::storage && !isNeeded &&
        !meetsTrigger(write_, Trigger::severalControllers) &&
        evidence_.permissionToDelete(write_) != Presence::present) {
      return;
    }
    const bool observing = rulebook_.settings().observe;
    write_.owners = std::move(repair.owners);
    repairs.push_back({.rule = std::string(name),
                       .mode = Mode::warn,
                       .message = fmt::format("ownerguard {}: {}; {}{}", name, problem, observing ? "would have " : "",
                                              repair.explanation),
                       .repaired = !observing});
  }

  Verdict finish() {
    verdict_.lookups = evidence_.tally();
    return std::move(verdict_);
  }

  const Rulebook& rulebook_;
  Write write_;
  Evidence evidence_;
  std::vector<BoundRule> matched_;
  ClauseInput clauseInput_;
  Verdict verdict_;
};

}  // namespace

bool Verdict::denied() const { return std::ranges::count(findings, Mode::deny, &Finding::mode) > 0; }

Verdict judge(const Rulebook& rulebook, Phase phase, Write write, Lookup& lookup) {
  // A newer version means that oldObject came from a cache that is behind: the API server will ask again.
  if (!rulebook.settings().scope.contains(write) || versionOrder(write) == VersionOrder::newer ||
      (write.isTerminating() && write.removesFinalizer())) {
    return {};
  }
  Judgement judgement(rulebook, std::move(write), lookup);
  return phase == Phase::mutating ? judgement.mutate() : judgement.validate();
}

}  // namespace ownerguard
