#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "server/registration/match_conditions.h"

namespace ownerguard {
namespace {

using namespace cel;
using Keys = std::vector<std::string>;

// CEL's parser takes 100,000 characters.
constexpr std::size_t kPreciseBudget = 24'000;
constexpr std::size_t kCoarseTermBudget = 14'000;
// Searching a longer list once for each rule could exceed CEL's cost limit, which counts as an error.
constexpr int kMaxSearchedOwners = 64;

// Everything that the match reads. Unless one of these changes, an UPDATE cannot make an object match.
std::vector<Keys> fieldsRead(const Match& match) {
  std::vector<Keys> fields;
  fields.reserve(match.selector.requirements.size());
  for (const Selector::Requirement& requirement : match.selector.requirements) {
    fields.push_back({"metadata", "labels", requirement.key});
  }
  for (const Predicate& predicate : match.when) {
    for (const Operand::Source& source : predicate.fieldsRead()) {
      fields.push_back(source.path.leadingKeys());
    }
  }
  return fields;
}

Expression mayStartToMatch(const std::vector<Keys>& fields) {
  std::vector<Expression> terms{"oldObject == null"};
  std::ranges::transform(fields, std::back_inserter(terms), changed);
  return anyOf(terms);
}

const Expression kIsController = "o.?controller.orValue(false) == true";

// Whether the reference is to one of the kinds. Groups are not tested, so it holds for namesakes too.
Expression mayBeOfKinds(const std::vector<GroupKind>& kinds) {
  std::vector<std::string> names;
  for (const GroupKind& kind : kinds) {
    names.insert(names.end(), {kind.kind, lowerCase(kind.kind)});
  }
  return std::ranges::count(names, "*") > 0 ? "true" : isAmong(R"(o.?kind.orValue(""))", names);
}

Expression isSurelyOfKind(const GroupKind& kind) {
  const Expression version = R"(o.?apiVersion.orValue(""))";
  return kind.group == "*"
             ? "true"
             : allOf({mayBeOfKinds({kind}), matchesPattern(version, {kind.group.empty() ? "v1" : kind.group + "/*"})});
}

Expression hasOwner(const Expression& test) { return fmt::format("{}.exists(o, {})", kOwnersExpression, test); }

// What a clause needs of a matching object's owners.
Expression ownersTest(const Need& need) {
  std::vector<Expression> tests;
  if (need.without) {
    for (const Need::Owner& owner : *need.without) {
      tests.push_back(
          allOf({owner.kind ? isSurelyOfKind(*owner.kind) : "true", owner.isController ? kIsController : "true"}));
    }
    return negation(hasOwner(anyOf(tests)));
  }
  for (const bool isController : {false, true}) {
    std::vector<GroupKind> kinds;
    for (const Need::Owner& owner : need.withOwner) {
      kinds.insert(kinds.end(), owner.isController == isController ? 1 : 0, owner.kind.value_or(GroupKind{"*", "*"}));
    }
    tests.push_back(allOf({mayBeOfKinds(kinds), isController ? kIsController : "true"}));
  }
  return hasOwner(anyOf(tests));
}

Expression withSearchLimit(const Expression& state) {
  return anyOf({fmt::format("size({}) > {}", kOwnersExpression, kMaxSearchedOwners), state});
}

// Shared by many rules, as it does not tell one label from another.
std::vector<Expression> coarseTerms(const Expression& onAnyWrite, std::vector<Keys> fields) {
  std::vector<Expression> terms{"oldObject == null", triggerCondition(Trigger::ownersChanged), onAnyWrite};
  for (Keys& keys : fields) {
    keys.resize(std::min<std::size_t>(keys.size(), keys.front() == "metadata" ? 2 : 1));
    terms.push_back(changed(keys));
  }
  return terms;
}

Expression ifItFits(const Expression& term) { return term.size() <= kCoarseTermBudget ? term : "true"; }

// Groups are tested only for wildcards: namesakes are rare, and only cost a call.
Expression isOfKinds(const std::vector<Match::Kind>& kinds) {
  std::vector<std::string> names;
  std::vector<std::string> groups;
  for (const Match::Kind& kind : kinds) {
    (kind.isWildcard() ? groups : names).push_back(kind.isWildcard() ? kind.name.group : kind.name.kind);
  }
  return std::ranges::count(groups, "*") > 0
             ? "true"
             : anyOf({isAmong("request.kind.kind", names), isAmong("request.kind.group", groups)});
}

// The built-in rules ask for these writes too, but not when they are off or trust the writer.
Expression statusPolicyCondition(const Rulebook& rulebook) {
  std::vector<Match::Kind> kinds;
  for (const PolicyRule* const rule : rulebook.rulesNeeding(Need::Write::statusChanges)) {
    std::ranges::copy(rule->match.kinds, std::back_inserter(kinds));
  }
  return allOf({ifItFits(isOfKinds(kinds)), triggerCondition(Trigger::statusChanged)});
}

}  // namespace

Expression selects(const Selector& selector, const Expression& root) {
  std::vector<Expression> terms;
  for (const Selector::Requirement& requirement : selector.requirements) {
    const Expression label = field(root, {"metadata", "labels", requirement.key});
    const Expression met = requirement.values.empty() ? label + " != null" : isAmong(label, requirement.values);
    terms.push_back(requirement.negated ? negation(met) : met);
  }
  return allOf(terms);
}

Expression mayMatch(const Match& match, const Expression& root) {
  std::vector<Expression> terms{selects(match.selector, root)};
  for (const Predicate& test : match.when) {
    const Expression value = field(root, test.path().leadingKeys());
    const bool isOneField = test.path().isOnlyKeys() && !test.readsOld();
    if (test.op == Predicate::Operator::exists && isOneField) {
      terms.push_back(value + (test.mustExist ? " != null" : " == null"));
    } else if (test.isPlain()) {
      std::vector<std::string> words;
      std::ranges::transform(test.operands, std::back_inserter(words),
                             [](const Operand& operand) { return operand.literal.value_or(Scalar()).text; });
      terms.push_back(isAmong(value, words));
    } else if (test.op != Predicate::Operator::exists && !test.readsOld() && !test.subject.literal) {
      std::vector<Expression> anySet;
      std::ranges::transform(test.subject.fields, std::back_inserter(anySet), [&](const Operand::Source& source) {
        return field(root, source.path.leadingKeys()) + " != null";
      });
      terms.push_back(anyOf(anySet));
    }
  }
  terms.push_back(match.namespaces.empty() ? "true"
                                           : matchesPattern(R"(request.?namespace.orValue(""))", match.namespaces));
  terms.push_back(match.users.empty() ? "true" : matchesPattern(kUserExpression, match.users));
  return allOf(terms);
}

Expression policyCondition(const Rulebook& rulebook, Phase phase) {
  // By the test of their kinds, which an ordinary write then fails once for all of them.
  std::map<Expression, std::vector<Expression>> byKinds;
  std::map<bool, std::size_t> spent;  // Packs and users have a budget each.
  std::vector<Match::Kind> coarseKinds;
  std::vector<Expression> coarse;
  for (const Policy& policy : rulebook.policies()) {
    for (const PolicyRule& rule : policy.rules) {
      const Need& need = rule.clause->need();
      const bool isAboutOwners = need.on == Need::Write::ownersOrMatchChange || need.on == Need::Write::matchChanges;
      const bool repairs = policy.repair && need.repairs;
      if (!isAboutOwners || (phase == Phase::mutating && !repairs)) {
        continue;
      }
      // While observing, it is the validating phase that reports what would have been repaired.
      const bool onAnyWrite = rule.match.readsOld() || (repairs && need.repairsOnAnyWrite &&
                                                        (phase == Phase::mutating || rulebook.settings().observe));
      const std::vector<Keys> fields = fieldsRead(rule.match);
      const Expression owners = withSearchLimit(ownersTest(need));
      const Expression ownersChanged =
          need.on == Need::Write::matchChanges ? "false" : triggerCondition(Trigger::ownersChanged);
      const Expression kinds = isOfKinds(rule.match.kinds);
      Expression precise = allOf({mayMatch(rule.match, "object"), owners,
                                  onAnyWrite ? "true" : anyOf({ownersChanged, mayStartToMatch(fields)})});
      spent[policy.isPack] += kinds.size() + precise.size();
      if (spent[policy.isPack] <= kPreciseBudget) {
        byKinds[kinds].push_back(std::move(precise));
      } else {
        std::ranges::copy(rule.match.kinds, std::back_inserter(coarseKinds));
        std::ranges::copy(coarseTerms(onAnyWrite ? owners : "false", fields), std::back_inserter(coarse));
      }
    }
  }
  std::vector<Expression> terms;
  std::ranges::transform(byKinds, std::back_inserter(terms),
                         [](const auto& entry) { return allOf({entry.first, anyOf(entry.second)}); });
  terms.push_back(allOf({ifItFits(isOfKinds(coarseKinds)), ifItFits(anyOf(coarse))}));
  terms.push_back(phase == Phase::validating ? statusPolicyCondition(rulebook) : "false");
  return anyOf(terms);
}

Expression guardedDeleteCondition(const Rulebook& rulebook) {
  std::vector<Expression> terms;
  for (const PolicyRule* const rule : rulebook.rulesNeeding(Need::Write::deletion)) {
    terms.push_back(allOf({isOfKinds(rule->match.kinds), mayMatch(rule->match, "oldObject")}));
  }
  return ifItFits(anyOf(terms));
}

Expression surelyGuardedDeleteCondition(const Rulebook& rulebook) {
  std::vector<Expression> terms;
  for (const PolicyRule* const rule : rulebook.rulesNeeding(Need::Write::deletion)) {
    std::vector<Expression> kinds;
    kinds.reserve(rule->match.kinds.size());
    for (const Match::Kind& kind : rule->match.kinds) {
      kinds.push_back(allOf({isExactlyOfKinds(std::vector{kind}),
                             kind.resource.empty() ? "true" : isAmong("request.resource.resource", {kind.resource})}));
    }
    terms.push_back(allOf({anyOf(kinds), mayMatch(rule->match, "oldObject")}));
  }
  const Expression condition = anyOf(terms);
  return condition.size() <= kCoarseTermBudget ? condition : "false";
}

}  // namespace ownerguard
