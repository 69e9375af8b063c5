#include "policies/engine.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/json.h"
#include "base/text.h"
#include "policies/policy_objects.h"
#include "policies/protectors.h"

namespace ownerguard {
namespace {

// One repair can clear the way for another. Only policies that contradict each other need more rounds.
constexpr int kMaxRepairRounds = 4;

class Judgement {
 public:
  Judgement(const Rulebook& rulebook, Write&& write, Lookup& lookup)
      : rulebook_(rulebook), write_(std::move(write)), evidence_(lookup) {
    std::size_t enforced = 0;
    for (const BoundRule& bound : matched_) {
      if (modes_.decide(bound).mode != Mode::off) {
        applicable_.push_back(bound.rule);
        enforced += bound.policy->isEnforced() ? 1 : 0;
      }
    }
    auditing_.matched = applicable_;
    enforcing_.matched = auditing_.matched.first(enforced);
  }

  Verdict mutate() {
    const Owners sent = write_.owners;
    std::vector<Finding> repairs = repair(Repairs::made);
    const Owners repaired = write_.owners;
    const auto restoredLabel = write_.restoredLabel;
    const bool isReportedLater = reachesValidation();
    for (Finding& finding : repair(Repairs::observed)) {
      isReportedLater ? verdict_.remarks.push_back(finding.message) : repairs.push_back(std::move(finding));
    }
    checkBuiltIns(Phase::mutating);
    if (!verdict_.denied()) {
      verdict_.findings.insert(verdict_.findings.begin(), repairs.begin(), repairs.end());
      verdict_.restoredLabel = restoredLabel;
      if (repaired != sent) {
        verdict_.repairedOwners = repaired;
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
      std::vector<Finding> repairs = repair(Repairs::observed);
      verdict_.findings = isUnreported ? std::move(repairs) : std::vector<Finding>();
    }
    if (write_.origin == Origin::storage && write_.subresource.empty()) {
      // No cluster stores what that phase refuses, but a dump can hold anything.
      checkBuiltIns(Phase::mutating);
    }
    if (const BuiltIn* const protection = rulebook_.builtIn(kProtected); protection != nullptr && scaleDoubt_) {
      evidence_.raiseDoubt(scaleDoubt_);
      report(*protection, {.rule = std::string(kProtected.name)}, {.atWorst = Severity::full});
    }
    if (meetsTrigger(write_, Trigger::deletion)) {
      search_ = std::make_unique<DeletionSearch>(
          write_, evidence_, rulebook_.ties(),
          rulebook_.isOn(kProtected) ? firstListsOfProtection() : std::vector<ListQuery>());
      enforcing_.search = auditing_.search = search_.get();
      enforcing_.isExempt = auditing_.isExempt = [this](const StoredObject& object) {
        return rulebook_.settings().scope.exempts(object.self.groupKind(), object.ns, object.self.name);
      };
    }
    checkBuiltIns(Phase::validating);
    checkPolicies(Phase::validating);
    return finish();
  }

 private:
  enum class Repairs { made, observed };

  bool reachesValidation() const { return !meetsTrigger(write_, Trigger::severalControllers); }

  // Puts the StatefulSet, before and after, in place of the Scales.
  Document readScaledSet() {
    const auto set = write_.scalesStatefulSet()
                         ? evidence_.findNamed(kStatefulSetKind, write_.ns, write_.name, true).object
                         : nullptr;
    scaleDoubt_ = evidence_.takeDoubt();
    if (!set) {
      return {};
    }
    Json both{{"before", jsonOf(set->content.root())}, {"after", jsonOf(set->content.root())}};
    both["after"]["spec"]["replicas"] = write_.object["spec"]["replicas"].integer().value_or(0);
    Document document = documentOf(both);
    write_.oldObject = document.root()["before"];
    write_.object = document.root()["after"];
    return document;
  }

  std::vector<BoundRule> findMatched() {
    std::vector<BoundRule> rules = rulebook_.rulesFor(write_.kind).selecting(write_.subject());
    std::erase_if(rules, [&](const BoundRule& entry) {
      const bool matches = !write_.holdsOnlyOwners && entry.rule->match.matches(write_, write_.subject(), evidence_);
      if (auto doubt = evidence_.takeDoubt()) {
        undecided_.emplace_back(entry, std::move(doubt));
      }
      return !matches;
    });
    return rules;
  }

  // `judge` is a BuiltIn or a BoundRule.
  template <typename Judge>
  void report(const Judge& judge, Finding finding, const Fault& fault) {
    const auto doubt = evidence_.takeDoubt();
    const Decision decision = fault.message.empty() ? Decision() : modes_.settle(judge, fault.severity, evidence_);
    if (doubt && fault.atWorst && !decision.wouldDeny() &&
        modes_.settle(judge, *fault.atWorst, evidence_).wouldDeny()) {
      verdict_.remarks.push_back(
          fmt::format("ownerguard {}: this write went unchecked, as {} could not be {}. Check it with `ownerguard {}`",
                      finding.rule, doubt->describe(), doubt->name.empty() ? "listed" : "read",
                      write_.operation == Operation::remove ? "impact" : "audit"));
    }
    if (decision.mode != Mode::off) {
      finding.mode = decision.mode;
      finding.exception = decision.exception != nullptr ? decision.exception->name : "";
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
    RuleInput input{write_,
                    added,
                    conditions,
                    evidence_,
                    rulebook_.ties(),
                    [this](const OwnerReference& from, const OwnerReference& to) {
                      return std::ranges::any_of(enforcing_.matched, [&](const PolicyRule* rule) {
                        return rule->clause->expectsHandover(from, to);
                      });
                    },
                    [this](Value object) {
                      return !protectorsOf(rulebook_, storedObjectOf(write_, object), object, evidence_).empty();
                    },
                    [this] {
                      const BuiltIn* const label = rulebook_.builtIn(kProtected);
                      return label != nullptr && modes_.settle(*label, Severity::full, evidence_).mode == Mode::deny;
                    },
                    enforcing_.isExempt,
                    search_.get()};
    for (const BuiltIn& builtIn : rulebook_.builtIns()) {
      const Rule& rule = *builtIn.rule;
      const Decision decision =
          phaseOf(rule.trigger) == phase && meets(rule.trigger) ? modes_.decide(builtIn) : Decision();
      if (decision.mode == Mode::off) {
        continue;
      }
      input.mayDeny = decision.wouldDeny();
      evidence_.takeDoubt();
      if (const auto fault = rule.check(input); fault || evidence_.hasDoubt()) {
        report(builtIn,
               {.rule = std::string(rule.name),
                .denial = rule.denial,
                .isNotice = rule.isNotice,
                .foretells = rule.foretells,
                .relents = rule.relents},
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
    if (need.on == Need::Write::anyDeletion) {
      return search_ != nullptr;
    }
    return need.on == Need::Write::deletion ? write_.operation == Operation::remove
                                            : need.on != Need::Write::none && write_.canChangeOwners();
  }

  void checkPolicies(Phase phase) {
    for (const std::vector<BoundRule>* const rules : {&rulebook_.protectRules(), &matched_}) {
      for (const BoundRule& bound : *rules) {
        if (isNeededBy(bound.rule->clause->need, phase) && modes_.decide(bound).mode != Mode::off) {
          checkPolicy(bound);
        }
      }
    }
    for (const auto& [bound, doubt] : undecided_) {
      if (isNeededBy(bound.rule->clause->need, phase) && bound.rule->clause->judge(*bound.rule, auditing_)) {
        evidence_.takeDoubt();
        evidence_.raiseDoubt(doubt);
        report(bound, {.rule = bound.policy->name}, {.atWorst = bound.rule->severity});
      }
    }
  }

  void checkPolicy(const BoundRule& bound) {
    const auto& [policy, rule] = bound;
    evidence_.takeDoubt();
    const auto breach = rule->clause->judge(*rule, policy->isEnforced() ? enforcing_ : auditing_);
    if (!breach && evidence_.hasDoubt()) {
      report(bound, {.rule = policy->name}, {.atWorst = rule->severity});
    }
    if (!breach || breach->stored) {
      return;
    }
    // A template is filled from the object that the rule matches, which for protection need not be the write's.
    const Value subject = rule->match.mayMatch(write_, write_.subject()) ? write_.subject() : Value();
    Fault fault{breach->problem + ". " + (rule->message ? rule->message->message(subject) : breach->advice),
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
    report(bound, {.rule = policy->name, .isNotice = policy->isNotice}, fault);
  }

  // Changes the write, and returns a finding for each change.
  std::vector<Finding> repair(Repairs which) {
    std::vector<Finding> repairs;
    pass_ = which;
    if ((which == Repairs::observed && !rulebook_.settings().observe) || !write_.canChangeLabels() ||
        write_.isTerminating() || versionOrder(write_) == VersionOrder::older) {
      return repairs;
    }
    std::size_t before = 0;
    int round = 0;
    do {
      before = repairs.size();
      for (const BuiltIn& builtIn : rulebook_.builtIns()) {
        repairWith(builtIn, repairs);
      }
      for (const BoundRule& entry : matched_) {
        repairWith(entry, repairs);
      }
    } while (repairs.size() > before && ++round < kMaxRepairRounds);
    return repairs;
  }

  bool isInThisPass(std::string_view name) { return modes_.observes(name, evidence_) == (pass_ == Repairs::observed); }

  void repairWith(const BoundRule& entry, std::vector<Finding>& repairs) {
    const Decision decision = modes_.decide(entry, entry.rule->severity);
    const bool repairsIt = entry.policy->repair && entry.rule->clause->need.repairs && decision.mode != Mode::off &&
                           write_.canChangeOwners();
    const auto breach = repairsIt ? entry.rule->clause->judge(*entry.rule, enforcing_) : std::nullopt;
    if (!breach || !breach->repair || !isInThisPass(entry.policy->name) ||
        modes_.settle(entry, entry.rule->severity, evidence_).mode < Mode::warn) {
      return;
    }
    attempt(entry.policy->name,
            {breach->problem, breach->repair(), !breach->stored && decision.wouldDeny(), entry.policy->isNotice},
            repairs);
  }

  void repairWith(const BuiltIn& builtIn, std::vector<Finding>& repairs) {
    const auto& own = builtIn.rule->repair;
    if (!builtIn.repairs || !own || !meetsTrigger(write_, own->trigger) ||
        (own->isForRestoreUsers && !matchesAny(rulebook_.settings().restoreUsers, write_.user.name))) {
      return;
    }
    auto mending = own->plan(write_, evidence_);
    if (mending && isInThisPass(builtIn.rule->name) &&
        (own->isForRestoreUsers || modes_.settle(builtIn, Severity::full, evidence_).mode >= Mode::warn)) {
      attempt(builtIn.rule->name, std::move(*mending), repairs);
    }
  }

  void attempt(std::string_view name, Mending mending, std::vector<Finding>& repairs) {
    auto& [problem, repair, isNeeded, isNotice] = mending;
    if (repair.outcome != Repair::Outcome::possible) {
      return;
    }
    // Changing references can take the permission to delete, and a repair must not get a sound write refused.
    if (write_.operation == Operation::update && write_.origin != Origin::storage && !isNeeded &&
        !meetsTrigger(write_, Trigger::severalControllers) &&
        evidence_.permissionToDelete(write_) != Presence::present) {
      return;
    }
    write_.owners = std::move(repair.owners);
    write_.restoredLabel = repair.restoredLabel ? repair.restoredLabel : write_.restoredLabel;
    Finding finding{.rule = std::string(name), .isNotice = isNotice};
    finding.repaired = pass_ == Repairs::made;
    finding.message = fmt::format("ownerguard {}: {}; {}{}", finding.rule, problem,
                                  finding.repaired ? "" : "would have ", repair.explanation);
    repairs.push_back(std::move(finding));
  }

  Verdict finish() {
    if (verdict_.denied()) {
      std::erase_if(verdict_.findings, [](const Finding& one) { return one.foretells && one.mode != Mode::deny; });
    }
    verdict_.lookups = evidence_.tally();
    return std::move(verdict_);
  }

  const Rulebook& rulebook_;
  Write write_;
  Evidence evidence_;
  std::optional<UnknownLookup> scaleDoubt_;
  const Document scaledSet_ = readScaledSet();
  std::vector<std::pair<BoundRule, std::optional<UnknownLookup>>> undecided_;  // Their Namespace could not be read.
  const std::vector<BoundRule> matched_ = findMatched();  // Those of policies that only audit come last.
  const Modes modes_{rulebook_.settings(), write_, matched_};
  std::vector<const PolicyRule*> applicable_;
  ClauseInput enforcing_{write_, evidence_, {}};
  ClauseInput auditing_{write_, evidence_, {}};
  std::unique_ptr<DeletionSearch> search_;
  Repairs pass_ = Repairs::made;
  Verdict verdict_;
};

}  // namespace

bool Verdict::denied() const { return std::ranges::count(findings, Mode::deny, &Finding::mode) > 0; }

Verdict judge(const Rulebook& rulebook, Phase phase, Write write, Lookup& lookup) {
  if (isOwnKind(write.kind) && write.origin != Origin::storage) {
    // Replicas write the status side by side.
    if (!write.subresource.empty()) {
      return {};
    }
    // No setting and no exemption lets in what would be skipped.
    if (const std::string mistake = phase == Phase::validating ? mistakeIn(write) : ""; !mistake.empty()) {
      return {.findings = {{kPolicyInvalid, Mode::deny, fmt::format("ownerguard {}: {}", kPolicyInvalid, mistake)}}};
    }
  }
  // A newer version means that oldObject came from a cache that is behind: the API server will ask again.
  if (isExempt(rulebook.settings(), write) || versionOrder(write) == VersionOrder::newer) {
    return {};
  }
  Judgement judgement(rulebook, std::move(write), lookup);
  return phase == Phase::mutating ? judgement.mutate() : judgement.validate();
}

}  // namespace ownerguard
