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
      : rulebook_(rulebook), write_(std::move(write)), evidence_(lookup) {
    for (const BoundRule& entry : rulebook.rulesFor(write_.kind).selecting(write_.subject())) {
      if (!write_.holdsOnlyOwners && !entry.policy->exempt.covers(write_.user) &&
          entry.rule->match.matches(write_, write_.subject())) {
        matched_.push_back(entry);
      }
    }
    auditing_.matched = matched_;
    enforcing_.matched = {matched_.begin(),
                          std::ranges::partition_point(matched_, &Policy::isEnforced, &BoundRule::policy)};
  }

  Verdict mutate() {
    const Owners sent = write_.owners;
    const bool isReportedLater = rulebook_.settings().observe && reachesValidation();
    std::vector<Finding> repairs = repair();
    if (isReportedLater) {
      std::ranges::transform(std::exchange(repairs, {}), std::back_inserter(verdict_.remarks), &Finding::message);
    }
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
      // Only this phase sees what other webhooks have added. It then judges the object that the repairs would have
      // left.
      const bool isUnreported = reachesValidation();
      std::vector<Finding> repairs = repair();
      verdict_.findings = isUnreported ? std::move(repairs) : std::vector<Finding>();
    }
    checkBuiltIns(Phase::validating);
    checkPolicies(Phase::validating);
    return finish();
  }

 private:
  bool reachesValidation() const { return !meetsTrigger(write_, Trigger::severalControllers); }

  Mode modeFor(Mode configured, Severity severity) const {
    if (configured >= Mode::warn && rulebook_.settings().strict && severity != Severity::undeniable) {
      return Mode::deny;
    }
    return severity == Severity::full ? configured : std::min(configured, Mode::warn);
  }

  Mode modeOf(const Finding& finding, Severity severity) const {
    // A controller that is refused any write may never get as far as removing its finalizer. It does retry a 409.
    const bool holdsUpRemoval = write_.isTerminating() && finding.denial == Denial::forbidden;
    return modeFor(finding.mode, holdsUpRemoval ? Severity::undeniable : severity);
  }

  void report(Finding finding, const Fault& fault) {
    const auto doubt = evidence_.takeDoubt();
    const bool isDenied = !fault.message.empty() && modeOf(finding, fault.severity) == Mode::deny;
    if (doubt && fault.atWorst && !isDenied && modeOf(finding, *fault.atWorst) == Mode::deny) {
      verdict_.remarks.push_back(
          fmt::format("ownerguard {}: this write went unchecked, as {} could not be {}. Check it with `ownerguard {}`",
                      finding.rule, doubt->describe(), doubt->name.empty() ? "listed" : "read",
                      write_.operation == Operation::remove ? "impact" : "audit"));
    }
    if (fault.message.empty()) {
      return;
    }
    finding.mode = modeOf(finding, fault.severity);
    const bool observed = isDenied && rulebook_.settings().observe;
    if (observed) {
      finding.mode = Mode::warn;
    }
    finding.message = fmt::format("ownerguard {}{}: {}", finding.rule, observed ? " would deny" : "", fault.message);
    verdict_.findings.push_back(std::move(finding));
  }

  // A user's policies overrule the packs. Between equals, lowering wins.
  Mode modeFor(const Rulebook::BuiltIn& builtIn) const {
    Mode mode = builtIn.mode;
    for (const bool isPack : {true, false}) {
      Mode ceiling = Mode::deny;
      for (const auto& [policy, rule] : enforcing_.matched) {
        const auto among = [&](const auto* clause, Mode otherwise) {
          const bool namesIt =
              clause != nullptr && policy->isPack == isPack && clause->modes.contains(builtIn.rule->name);
          return namesIt ? clause->modes.find(builtIn.rule->name)->second : otherwise;
        };
        mode = std::max(mode, among(std::get_if<Raise>(&rule->clause), Mode::off));
        ceiling = std::min(ceiling, among(std::get_if<Lower>(&rule->clause), Mode::deny));
      }
      mode = builtIn.isChosen ? mode : std::min(mode, ceiling);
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
              enforcing_.matched, [&](const BoundRule& entry) { return namesHandover(entry.rule->clause, from, to); });
        }};
    for (const Rulebook::BuiltIn& builtIn : rulebook_.builtIns()) {
      const Rule& rule = *builtIn.rule;
      // Putting an old status in place of a newer one is what a restore is for.
      const bool isExcused =
          rule.trigger == Trigger::statusChanged && write_.origin != Origin::storage && isRestoring();
      const Mode mode =
          phaseOf(rule.trigger) != phase || isExcused || !meets(rule.trigger) ? Mode::off : modeFor(builtIn);
      if (mode == Mode::off) {
        continue;
      }
      evidence_.takeDoubt();
      const auto fault = rule.check(input);
      if (fault || evidence_.hasDoubt()) {
        report({.rule = std::string(rule.name), .mode = mode, .denial = rule.denial, .relents = rule.relents},
               fault.value_or(Fault{.atWorst = Severity::full}));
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
      const ClauseInput& input = policy->isEnforced() ? enforcing_ : auditing_;
      std::optional<Breach> breach;
      evidence_.takeDoubt();
      if (write_.operation == Operation::remove) {
        breach = findDeleteBreach(*rule, input);
      } else if (policy->isAboutStatus ? judgesStatus : write_.canChangeOwners()) {
        breach = (policy->isAboutStatus ? findStatusBreach : findOwnerBreach)(*rule, input);
      }
      if (!breach && evidence_.hasDoubt()) {
        report({.rule = policy->name, .mode = policy->mode}, {.atWorst = rule->severity});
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
      for (const BoundRule& entry : enforcing_.matched) {
        repairWith(entry, repairs);
      }
    } while (repairs.size() > before && ++round < kMaxRepairRounds);
    return repairs;
  }

  void repairWith(const BoundRule& entry, std::vector<Finding>& repairs) {
    const auto breach = entry.policy->repair ? findOwnerBreach(*entry.rule, enforcing_) : std::nullopt;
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
  std::vector<BoundRule> matched_;  // Those of policies that only audit come last.
  ClauseInput enforcing_{write_, evidence_, {}};
  ClauseInput auditing_{write_, evidence_, {}};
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
