#include "policies/engine.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"

namespace ownerguard {
namespace {

// One repair can clear the way for another. Only policies that contradict each other need more rounds.
constexpr int kMaxRepairRounds = 4;

class Judgement {
 public:
  Judgement(const Rulebook& rulebook, Write&& write, Lookup& lookup)
      : rulebook_(rulebook), write_(std::move(write)), evidence_(lookup) {
    std::size_t enforced = 0;
    for (const auto& [policy, rule] : matched_) {
      if (modes_.decide(*policy).mode != Mode::off) {
        applicable_.push_back(rule);
        enforced += policy->isEnforced() ? 1 : 0;
      }
    }
    auditing_.matched = applicable_;
    enforcing_.matched = auditing_.matched.first(enforced);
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

  std::vector<BoundRule> findMatched() const {
    std::vector<BoundRule> rules = rulebook_.rulesFor(write_.kind).selecting(write_.subject());
    std::erase_if(rules, [&](const BoundRule& entry) {
      return write_.holdsOnlyOwners || !entry.rule->match.matches(write_, write_.subject());
    });
    return rules;
  }

  // `judge` is a BuiltIn or a Policy.
  template <typename Judge>
  void report(const Judge& judge, Finding finding, const Fault& fault) {
    const auto doubt = evidence_.takeDoubt();
    const Decision decision = fault.message.empty() ? Decision() : modes_.decide(judge, fault.severity);
    if (doubt && fault.atWorst && !decision.wouldDeny() && modes_.decide(judge, *fault.atWorst).wouldDeny()) {
      verdict_.remarks.push_back(
          fmt::format("ownerguard {}: this write went unchecked, as {} could not be {}. Check it with `ownerguard {}`",
                      finding.rule, doubt->describe(), doubt->name.empty() ? "listed" : "read",
                      write_.operation == Operation::remove ? "impact" : "audit"));
    }
    if (decision.mode != Mode::off) {
      finding.mode = decision.mode;
      finding.message =
          fmt::format("ownerguard {}{}: {}", finding.rule, decision.isObserved ? " would deny" : "", fault.message);
      verdict_.findings.push_back(std::move(finding));
    }
  }

  void checkBuiltIns(Phase phase) {
    std::array<std::optional<bool>, kTriggerCount> met;
    const auto meets = [&](Trigger trigger) {
      std::optional<bool>& known = met.at(static_cast<std::size_t>(trigger));
      return known ? *known : known.emplace(meetsTrigger(write_, trigger));
    };
    const Owners added = phase == Phase::validating && meets(Trigger::ownersChanged) ? write_.addedOwners() : Owners();
    StatusConditions conditions(write_.oldObject, write_.object);
    const RuleInput input{
        write_, added, conditions, evidence_, [this](const OwnerReference& from, const OwnerReference& to) {
          return std::ranges::any_of(enforcing_.matched,
                                     [&](const PolicyRule* rule) { return rule->clause->expectsHandover(from, to); });
        }};
    for (const BuiltIn& builtIn : rulebook_.builtIns()) {
      const Rule& rule = *builtIn.rule;
      if (phaseOf(rule.trigger) != phase || !meets(rule.trigger) || modes_.decide(builtIn).mode == Mode::off) {
        continue;
      }
      evidence_.takeDoubt();
      if (const auto fault = rule.check(input); fault || evidence_.hasDoubt()) {
        report(builtIn, {.rule = std::string(rule.name), .denial = rule.denial, .relents = rule.relents},
               fault.value_or(Fault{.atWorst = Severity::full}));
      }
    }
  }

  bool isNeededBy(const Need& need, Phase phase) const {
    if (need.on == Need::Write::statusChanges) {
      // Defaults must not make something out of a status that is null or no map.
      return phase == Phase::validating && write_.object["status"].isMap() &&
             meetsTrigger(write_, Trigger::statusChanged);
    }
    return need.on == Need::Write::deletion ? write_.operation == Operation::remove
                                            : need.on != Need::Write::none && write_.canChangeOwners();
  }

  void checkPolicies(Phase phase) {
    for (const auto& [policy, rule] : matched_) {
      if (!isNeededBy(rule->clause->need, phase) || modes_.decide(*policy).mode == Mode::off) {
        continue;
      }
      evidence_.takeDoubt();
      const auto breach = rule->clause->judge(*rule, policy->isEnforced() ? enforcing_ : auditing_);
      if (!breach && evidence_.hasDoubt()) {
        report(*policy, {.rule = policy->name}, {.atWorst = rule->severity});
      }
      if (!breach || breach->stored) {
        continue;
      }
      Fault fault{breach->problem + ". " + (rule->message ? rule->message->message(write_.subject()) : breach->advice),
                  std::max(rule->severity, breach->severity)};
      if (policy->repair && breach->repair) {
        const Repair repair = breach->repair();
        if (repair.outcome != Repair::Outcome::possible) {
          fault.message += ". Not repaired: " + repair.explanation;
        }
        if (repair.outcome == Repair::Outcome::undecided) {
          fault.severity = Severity::undeniable;
        }
      }
      report(*policy, {.rule = policy->name}, fault);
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
    const Decision decision = modes_.decide(*entry.policy, entry.rule->severity);
    const bool repairsIt = entry.policy->repair && entry.rule->clause->need.repairs && decision.mode != Mode::off;
    const auto breach = repairsIt ? entry.rule->clause->judge(*entry.rule, enforcing_) : std::nullopt;
    if (!breach || !breach->repair) {
      return;
    }
    attempt(entry.policy->name, breach->problem, breach->repair(), !breach->stored && decision.wouldDeny(), repairs);
  }

  void stripDeadOwners(std::vector<Finding>& repairs) {
    const auto edit = rulebook_.stripsDeadOwners() && matchesAny(rulebook_.settings().restoreUsers, write_.user.name)
                          ? dropDeadOwners(write_, evidence_)
                          : std::nullopt;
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
  const std::vector<BoundRule> matched_ = findMatched();  // Those of policies that only audit come last.
  const Modes modes_{rulebook_.settings(), write_, matched_};
  std::vector<const PolicyRule*> applicable_;
  ClauseInput enforcing_{write_, evidence_, {}};
  ClauseInput auditing_{write_, evidence_, {}};
  Verdict verdict_;
};

}  // namespace

bool Verdict::denied() const { return std::ranges::count(findings, Mode::deny, &Finding::mode) > 0; }

Verdict judge(const Rulebook& rulebook, Phase phase, Write write, Lookup& lookup) {
  // A newer version means that oldObject came from a cache that is behind: the API server will ask again.
  if (isExempt(rulebook.settings(), write) || versionOrder(write) == VersionOrder::newer) {
    return {};
  }
  Judgement judgement(rulebook, std::move(write), lookup);
  return phase == Phase::mutating ? judgement.mutate() : judgement.validate();
}

}  // namespace ownerguard
