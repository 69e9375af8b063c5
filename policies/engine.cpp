#include "policies/engine.h"

#include <fmt/format.h>

#include <algorithm>

#include "policies/format/owner_clauses.h"

namespace ownerguard {
namespace {

// One repair can clear the way for another. Only policies that contradict each other need more rounds.
constexpr int kMaxRepairRounds = 4;

class Judgement {
 public:
  Judgement(const Rulebook& rulebook, Write write, Lookup& lookup)
      : rulebook_(rulebook),
        write_(std::move(write)),
        evidence_(lookup),
        clauseInput_{write_, evidence_, [this](const OwnerReference& owner) { return isPermitted(owner); }} {
    for (const Rulebook::Entry& entry : rulebook.rulesFor(write_.kind)) {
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
      checkPolicies();
    }
    return finish();
  }

  Verdict validate() {
    if (rulebook_.settings().observe) {
      // The mutating phase has reported these repairs. Judge the object that they would have left.
      repair();
    }
    checkBuiltIns(Phase::validating);
    checkPolicies();
    return finish();
  }

 private:
  bool isPermitted(const OwnerReference& owner) const {
    return std::ranges::none_of(matched_,
                                [&](const Rulebook::Entry& entry) { return forbids(entry.rule->clause, owner); });
  }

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

  void checkBuiltIns(Phase phase) {
    if (isTrustedByBuiltInRules(write_)) {
      return;
    }
    const RuleInput input{write_, evidence_, [this](const OwnerReference& from, const OwnerReference& to) {
                            return std::ranges::any_of(matched_, [&](const Rulebook::Entry& entry) {
                              return namesHandover(entry.rule->clause, from, to);
                            });
                          }};
    std::map<Trigger, bool> met;
    for (const auto& [rule, mode] : rulebook_.builtIns()) {
      if (phaseOf(rule->trigger) != phase) {
        continue;
      }
      if (!met.contains(rule->trigger)) {
        met[rule->trigger] = meetsTrigger(write_, rule->trigger);
      }
      if (const auto fault = met[rule->trigger] ? rule->check(input) : std::nullopt) {
        report({.rule = std::string(rule->name), .mode = mode, .denial = rule->denial, .relents = rule->relents},
               *fault);
      }
    }
  }

  std::string messageFor(const PolicyRule& rule, const Breach& breach) const {
    return fmt::format("{}. {}", breach.problem,
                       rule.message ? rule.message->message(write_.subject()) : breach.advice);
  }

  void checkPolicies() {
    for (const auto& [policy, rule] : matched_) {
      const auto breach = write_.canChangeOwners() ? findOwnerBreach(*rule, clauseInput_) : std::nullopt;
      if (!breach || breach->stored) {
        continue;
      }
      Fault fault{messageFor(*rule, *breach), rule->severity};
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
      for (const Rulebook::Entry& entry : matched_) {
        repairWith(entry, repairs);
      }
    } while (repairs.size() > before && ++round < kMaxRepairRounds);
    return repairs;
  }

  void repairWith(const Rulebook::Entry& entry, std::vector<Finding>& repairs) {
    const auto breach = entry.policy->repair ? findOwnerBreach(*entry.rule, clauseInput_) : std::nullopt;
    if (!breach || !breach->repair) {
      return;
    }
    Repair repair = breach->repair();
    // Changing references takes the permission to delete, and a repair must not turn a write that would pass into a
    // 403.
    const bool isNeeded = (!breach->stored && modeFor(entry.policy->mode, entry.rule->severity) == Mode::deny) ||
                          meetsTrigger(write_, Trigger::severalControllers);
    if (repair.outcome == Repair::Outcome::possible && (isNeeded || write_.operation == Operation::create ||
                                                        evidence_.permissionToDelete(write_) == Presence::present)) {
      repairs.push_back(apply(entry.policy->name, breach->problem, std::move(repair)));
    }
  }

  Finding apply(const std::string& name, const std::string& problem, Repair repair) {
    write_.owners = std::move(repair.owners);
    return {.rule = name,
            .mode = Mode::warn,
            .message = fmt::format("ownerguard {}: {}; {}{}", name, problem,
                                   rulebook_.settings().observe ? "would have " : "", repair.explanation),
            .repaired = !rulebook_.settings().observe};
  }

  Verdict finish() {
    verdict_.lookups = evidence_.tally();
    return std::move(verdict_);
  }

  const Rulebook& rulebook_;
  Write write_;
  Evidence evidence_;
  ClauseInput clauseInput_;
  std::vector<Rulebook::Entry> matched_;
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
