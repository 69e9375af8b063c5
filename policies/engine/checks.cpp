#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "policies/engine/judgement.h"
#include "policies/engine/protectors.h"

namespace ownerguard {
namespace {

// Applies the mode. `judge` is a BuiltIn or a BoundRule, and `finding` says which.
template <typename Judge>
void report(Judgement& judgement, const Judge& judge, Finding finding, Answer<Fault> answer, Verdict& verdict) {
  auto& [fault, doubt] = answer;
  const auto settle = [&](Severity severity) { return judgement.modes.settle(judge, severity, judgement.evidence); };
  const Decision decision = fault.problem.empty() ? Decision() : settle(fault.severity);
  if (doubt && fault.atWorst && !decision.wouldDeny() && settle(*fault.atWorst).wouldDeny()) {
    verdict.remarks.push_back(
        fmt::format("ownerguard {}: this write went unchecked, as {} could not be {}. Check it with `ownerguard {}`",
                    finding.rule, doubt->describe(), doubt->name.empty() ? "listed" : "read",
                    judgement.write.operation == Operation::remove ? "impact" : "audit"));
  }
  if (decision.mode != Mode::off) {
    finding.mode = decision.mode;
    finding.problem = std::move(fault.problem);
    finding.fix = std::move(fault.fix);
    std::ranges::move(fault.doomed, std::back_inserter(verdict.doomed));
    finding.withheld = decision.isObserved ? Withheld::denial : Withheld::nothing;
    finding.exception = decision.exception != nullptr ? decision.exception->name : "";
    verdict.findings.push_back(std::move(finding));
  }
}

RuleInput ruleInputOf(Judgement& judgement, const Owners& added, StatusConditions& conditions) {
  const auto isExpectedHandover = [&](const OwnerReference& from, const OwnerReference& to) {
    return std::ranges::any_of(std::span(judgement.applicable).first(judgement.enforced),
                               [&](const PolicyRule* rule) { return rule->clause->expectsHandover(from, to); });
  };
  const auto isProtected = [&](Value object) {
    return !protectorsOf(judgement.rulebook, storedObjectOf(judgement.write, object), object, judgement.evidence)
                .empty();
  };
  const auto isLabelEnforced = [&] {
    const BuiltIn* const label = judgement.rulebook.builtIn(kProtected);
    return label != nullptr && judgement.modes.settle(*label, Severity::full, judgement.evidence).mode == Mode::deny;
  };
  const auto isExempt = [&](const StoredObject& object) { return judgement.isExempt(object); };
  return {judgement.write,
          added,
          conditions,
          judgement.evidence,
          judgement.rulebook.ties(),
          judgement.rulebook.settings().trashInForce(),
          isExpectedHandover,
          isProtected,
          isLabelEnforced,
          isExempt,
          judgement.search.get()};
}

Fault faultOf(const Breach& breach, const BoundRule& bound, const Write& write) {
  const auto& [policy, rule] = bound;
  Fault fault{breach.problem, breach.fix, std::max(rule->severity, breach.severity)};
  if (rule->message) {
    // A template is filled from the object that the rule matches, which for protection need not be the write's.
    fault.fix = rule->message->message(rule->match.mayMatch(write, write.subject()) ? write.subject() : Value());
  } else if (!breach.effect.empty()) {
    fault.problem += ". " + breach.effect;
  }
  if (policy->repair && breach.repair) {
    const Repair repair = breach.repair();
    fault.fix += repair.outcome == Repair::Outcome::possible ? "" : ". Not repaired: " + repair.explanation;
    fault.severity = repair.outcome == Repair::Outcome::undecided ? Severity::undeniable : fault.severity;
  }
  return fault;
}

void checkPolicy(Judgement& judgement, const BoundRule& bound, Verdict& verdict) {
  const ClauseInput input = judgement.inputFor(*bound.policy);
  const auto [breach, doubt] = judgement.evidence.ask([&] { return bound.rule->clause->judge(*bound.rule, input); });
  if (breach ? !breach->stored : doubt.has_value()) {
    const Fault fault = breach ? faultOf(*breach, bound, judgement.write) : Fault{.atWorst = bound.rule->severity};
    report(judgement, bound, {.rule = bound.policy->name, .isNotice = bound.policy->isNotice}, {fault, doubt}, verdict);
  }
}

}  // namespace

void checkBuiltIns(Judgement& judgement, Phase phase, Verdict& verdict) {
  const Write& write = judgement.write;
  if (const BuiltIn* const protection = judgement.rulebook.builtIn(kProtected);
      phase == Phase::validating && judgement.scaledSet.doubt && protection != nullptr) {
    report(judgement, *protection, {.rule = std::string(kProtected.name)},
           {{.atWorst = Severity::full}, judgement.scaledSet.doubt}, verdict);
  }
  std::array<std::optional<bool>, kTriggerCount> met;
  const auto meets = [&](Trigger trigger) {
    std::optional<bool>& known = met.at(static_cast<std::size_t>(trigger));
    return phaseOf(trigger) == phase && (known ? *known : known.emplace(meetsTrigger(write, trigger)));
  };
  const Owners added = meets(Trigger::ownersChanged) ? write.addedOwners() : Owners();
  StatusConditions conditions(write.oldObject, write.object);
  RuleInput input = ruleInputOf(judgement, added, conditions);
  for (const BuiltIn& builtIn : judgement.rulebook.builtIns()) {
    const Rule& rule = *builtIn.rule;
    const Decision decision = meets(rule.trigger) ? judgement.modes.decide(builtIn) : Decision();
    if (decision.mode == Mode::off) {
      continue;
    }
    input.mayDeny = decision.wouldDeny();
    if (auto [fault, doubt] = judgement.evidence.ask([&] { return rule.check(input); }); fault || doubt) {
      report(judgement, builtIn,
             {.rule = std::string(rule.name),
              .denial = rule.denial,
              .isNotice = rule.isNotice,
              .foretells = rule.foretells,
              .relents = rule.relents},
             {std::move(fault).value_or(Fault{.atWorst = Severity::full}), doubt}, verdict);
    }
  }
}

void checkPolicies(Judgement& judgement, Phase phase, Verdict& verdict) {
  const auto isNeeded = [&](const BoundRule& bound) {
    return bound.rule->clause->need().isMetBy(judgement.write, phase);
  };
  for (const std::vector<BoundRule>* const rules : {&judgement.rulebook.protectRules(), &judgement.matched}) {
    for (const BoundRule& bound : *rules) {
      if (isNeeded(bound) && judgement.modes.decide(bound).mode != Mode::off) {
        checkPolicy(judgement, bound, verdict);
      }
    }
  }
  for (const auto& [bound, doubt] : judgement.undecided) {
    if (isNeeded(bound) && bound.rule->clause->judge(*bound.rule, judgement.inputFor(*bound.policy))) {
      report(judgement, bound, {.rule = bound.policy->name}, {{.atWorst = bound.rule->severity}, doubt}, verdict);
    }
  }
}

}  // namespace ownerguard
