#include "server/admission/policy_triggers.h"

#include <fmt/format.h>

#include <algorithm>

#include "policies/model/text.h"
#include "server/admission/triggers.h"

namespace ownerguard {
namespace {

using cel::allOf;
using cel::anyOf;
using cel::Expression;
using cel::isAmong;
using Keys = std::vector<std::string>;

// CEL's parser takes 100,000 characters.
constexpr std::size_t kPreciseBudget = 24'000;
constexpr std::size_t kCoarseBudget = 40'000;
// Searching a longer list once for each rule could exceed CEL's cost limit, which counts as an error.
constexpr int kMaxSearchedOwners = 64;

// Holds for every object that the match does, and for those that differ only in what CEL cannot test safely.
Expression mayMatch(const Match& match) {
  std::vector<Expression> terms;
  for (const Selector::Requirement& requirement : match.selector.requirements) {
    const Expression label = cel::field("object", {"metadata", "labels", requirement.key});
    const Expression met = requirement.values.empty() ? label + " != null" : isAmong(label, requirement.values);
    terms.push_back(requirement.negated ? cel::negation(met) : met);
  }
  for (const Predicate& predicate : match.when) {
    if (!predicate.path().isOnlyKeys() || predicate.subject.hasDefault()) {
      continue;
    }
    const Expression value = cel::field("object", predicate.path().leadingKeys());
    std::vector<std::string> words;
    for (const Operand& operand : predicate.operands) {
      if (operand.paths.empty() && operand.literal && operand.literal->isPlainWord()) {
        words.push_back(operand.literal->text);
      }
    }
    using enum Predicate::Operator;
    if (predicate.op == exists) {
      terms.push_back(value + (predicate.mustExist ? " != null" : " == null"));
    } else if ((predicate.op == equals || predicate.op == in) && words.size() == predicate.operands.size()) {
      terms.push_back(isAmong(value, words));
    }
  }
  if (!match.namespaces.empty()) {
    terms.push_back(cel::matchesPattern(R"(request.?namespace.orValue(""))", match.namespaces));
  }
  return allOf(terms);
}

// Everything that the match reads. Unless one of these changes, an UPDATE cannot make an object match.
std::vector<Keys> fieldsRead(const Match& match) {
  std::vector<Keys> fields;
  fields.reserve(match.selector.requirements.size());
  for (const Selector::Requirement& requirement : match.selector.requirements) {
    fields.push_back({"metadata", "labels", requirement.key});
  }
  for (const Predicate& predicate : match.when) {
    std::ranges::transform(predicate.subject.paths, std::back_inserter(fields), &Path::leadingKeys);
    for (const Operand& operand : predicate.operands) {
      std::ranges::transform(operand.paths, std::back_inserter(fields), &Path::leadingKeys);
    }
  }
  return fields;
}

Expression mayStartToMatch(const std::vector<Keys>& fields) {
  std::vector<Expression> terms{"oldObject == null"};
  std::ranges::transform(fields, std::back_inserter(terms), cel::changed);
  return anyOf(terms);
}

const Expression kIsController = "o.?controller.orValue(false) == true";

Expression isOfKind(const GroupKind& kind) {
  return isAmong(R"(o.?kind.orValue(""))", {kind.kind, lowerCase(kind.kind)});
}

Expression hasOwner(const Expression& test) { return fmt::format("{}.exists(o, {})", kOwnersExpression, test); }

// What a clause needs in a matching object before it can have anything to say.
struct Need {
  enum class When { ownersOrMatchChange, matchChanges, always };

  Expression state = "false";
  When when = When::ownersOrMatchChange;
};

Need needOf(const Clause& clause, Phase phase) {
  if (const auto* const forbid = std::get_if<Forbid>(&clause)) {
    std::vector<Expression> tests;
    tests.reserve(forbid->entries.size());
    for (const Forbid::Entry& entry : forbid->entries) {
      tests.push_back(allOf({isOfKind(entry.kind), entry.onlyAsController ? kIsController : "true"}));
    }
    return {hasOwner(anyOf(tests))};
  }
  if (std::holds_alternative<OnlyControllers>(clause)) {
    return {hasOwner(kIsController)};
  }
  if (std::holds_alternative<Required>(clause)) {
    return {cel::negation(hasOwner(kIsController)), Need::When::matchChanges};
  }
  if (const auto* const supersedes = std::get_if<Supersedes>(&clause)) {
    return {hasOwner(allOf({isOfKind(supersedes->over), kIsController})),
            phase == Phase::mutating ? Need::When::always : Need::When::ownersOrMatchChange};
  }
  return {};
}

Expression triggerOf(Need::When when, const std::vector<Keys>& fields) {
  if (when == Need::When::always) {
    return "true";
  }
  return anyOf(
      {mayStartToMatch(fields), when == Need::When::matchChanges ? "false" : triggerCondition(Trigger::ownersChanged)});
}

// The conditions of the rules for kinds of one name. The group is not tested: namesakes are rare, and only cost a call.
struct KindConditions {
  std::string kind;
  std::vector<Expression> precise{};
  std::vector<Expression> coarse{};
};

void addRule(const PolicyRule& rule, Phase phase, KindConditions& conditions) {
  const Need need = needOf(rule.clause, phase);
  if (need.state == "false") {
    return;
  }
  std::vector<Keys> fields = fieldsRead(rule.match);
  const Expression state = anyOf({fmt::format("size({}) > {}", kOwnersExpression, kMaxSearchedOwners), need.state});
  conditions.precise.push_back(allOf({mayMatch(rule.match), state, triggerOf(need.when, fields)}));

  conditions.coarse.push_back(need.when == Need::When::always ? fmt::format("size({}) > 0", kOwnersExpression)
                                                              : "oldObject == null");
  conditions.coarse.push_back(triggerCondition(Trigger::ownersChanged));
  for (Keys& keys : fields) {
    keys.resize(std::min<std::size_t>(keys.size(), keys.front() == "metadata" ? 2 : 1));
    conditions.coarse.push_back(cel::changed(keys));
  }
}

std::vector<KindConditions> conditionsByKind(const Rulebook& rulebook, Phase phase) {
  std::vector<KindConditions> all;
  for (const Policy& policy : rulebook.policies()) {
    for (const PolicyRule& rule : policy.rules) {
      if (phase == Phase::mutating && !(policy.repair && isRepairable(rule.clause))) {
        continue;
      }
      for (const Match::Kind& kind : rule.match.kinds) {
        const auto found = std::ranges::find(all, kind.name.kind, &KindConditions::kind);
        addRule(rule, phase, found != all.end() ? *found : all.emplace_back(KindConditions{kind.name.kind}));
      }
    }
  }
  std::erase_if(all, [](const KindConditions& conditions) { return conditions.precise.empty(); });
  return all;
}

}  // namespace

Expression policyCondition(const Rulebook& rulebook, Phase phase) {
  std::vector<Expression> terms;
  std::size_t spent = 0;
  std::vector<std::string> coarseKinds;
  std::vector<Expression> coarse;
  for (const KindConditions& conditions : conditionsByKind(rulebook, phase)) {
    Expression precise = allOf({isAmong("request.kind.kind", {conditions.kind}), anyOf(conditions.precise)});
    if (spent + precise.size() <= kPreciseBudget) {
      spent += precise.size();
      terms.push_back(std::move(precise));
    } else {
      coarseKinds.push_back(conditions.kind);
      coarse.insert(coarse.end(), conditions.coarse.begin(), conditions.coarse.end());
    }
  }
  const auto ifItFits = [](const Expression& term) { return term.size() <= kCoarseBudget / 2 ? term : "true"; };
  terms.push_back(allOf({ifItFits(isAmong("request.kind.kind", coarseKinds)), ifItFits(anyOf(coarse))}));
  return anyOf(terms);
}

}  // namespace ownerguard
