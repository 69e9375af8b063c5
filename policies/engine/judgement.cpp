#include "policies/engine/judgement.h"

#include "base/json.h"

namespace ownerguard {
namespace {

// Puts the StatefulSet, before and after, in place of the Scales.
Document readScaledSet(Write& write, Evidence& evidence) {
  const auto set =
      write.scalesStatefulSet() ? evidence.findNamed(kStatefulSetKind, write.ns, write.name, true).object : nullptr;
  if (!set) {
    return {};
  }
  Json both{{"before", jsonOf(set->content.root())}, {"after", jsonOf(set->content.root())}};
  both["after"]["spec"]["replicas"] = write.object["spec"]["replicas"].integer().value_or(0);
  Document document = documentOf(both);
  write.oldObject = document.root()["before"];
  write.object = document.root()["after"];
  return document;
}

std::vector<BoundRule> findMatched(const Rulebook& rulebook, const Write& write, Evidence& evidence,
                                   std::vector<std::pair<BoundRule, Doubt>>& undecided) {
  std::vector<BoundRule> rules = rulebook.rulesFor(write.kind).selecting(write.subject());
  std::erase_if(rules, [&](const BoundRule& bound) {
    const auto [matches, doubt] = evidence.ask(
        [&] { return !write.holdsOnlyOwners && bound.rule->match.matches(write, write.subject(), evidence); });
    if (doubt) {
      undecided.emplace_back(bound, doubt);
    }
    return !matches;
  });
  return rules;
}

}  // namespace

Judgement::Judgement(const Rulebook& inForce, Write&& sent, Lookup& lookup)
    : rulebook(inForce),
      write(std::move(sent)),
      evidence(lookup),
      scaledSet(evidence.ask([this] { return readScaledSet(write, evidence); })),
      matched(findMatched(rulebook, write, evidence, undecided)) {
  for (const BoundRule& bound : matched) {
    if (modes.decide(bound).mode != Mode::off) {
      applicable.push_back(bound.rule);
      enforced += bound.policy->isEnforced() ? 1 : 0;
    }
  }
}

ClauseInput Judgement::inputFor(const Policy& policy) {
  return {write, evidence, std::span(applicable).first(policy.isEnforced() ? enforced : applicable.size()),
          search.get(), [this](const StoredObject& object) { return isExempt(object); }};
}

bool Judgement::isExempt(const StoredObject& object) const {
  return rulebook.settings().scope.exempts(object.self.groupKind(), object.ns, object.self.name);
}

}  // namespace ownerguard
