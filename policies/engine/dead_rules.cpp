#include "policies/engine/dead_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "policies/engine/protectors.h"
#include "policies/model/evidence.h"

namespace ownerguard {
namespace {

class Inspection {
 public:
  Inspection(const Rulebook& rulebook, const KindFinder& kinds) : rulebook_(rulebook), kinds_(kinds) {}

  void inspect(const Policy& policy, const PolicyRule& rule) {
    const Field match = rule.source["match"];
    inspectKindsUnder(rule.source);
    inspectWriting(rule.source);
    const std::vector<Field> kinds = match["kinds"].items();
    for (std::size_t index = 0; index < kinds.size(); ++index) {
      inspectMatchedKind(policy, rule, rule.match.kinds[index], kinds[index]);
    }
    std::ranges::for_each(match["namespaces"].items(), [this](const Field& item) { inspectNamespace(item); });
    for (const Field& user : match["users"].items()) {
      if (scope().allExemptWriters().covers({user.text()}) || policy.exempt.covers({user.text()})) {
        warn(user, "this writer is exempt");
      }
    }
    if (!rule.match.selector.canSelect()) {
      warn(match["selector"], "no labels can meet all of it");
    }
    inspectClause(policy, rule);
  }

  void inspect(const Exception& exception) {
    const Field match = exception.spec["match"];
    inspectKindsUnder(match);
    inspectWriting(match);
    std::ranges::for_each(match["namespaces"].items(), [this](const Field& item) { inspectNamespace(item); });
    for (const Field& rule : exception.spec["rules"].items()) {
      const auto isNamed = [&](const BoundRule& bound) { return bound.policy->name == rule.text(); };
      if (std::ranges::count(rulebook_.listings(), rule.text(), &Rulebook::Listing::name) == 0) {
        warn(rule, rulebook_.describeUnknown(rule.text()));
      } else if (std::ranges::any_of(rulebook_.protectRules(), isNamed)) {
        warn(rule, "no exception lifts this policy's protection");
      }
    }
  }

  void warn(const Field& field, std::string_view cause) {
    // An alias brings one mistake to several rules.
    if (seen_.insert(field.location() + std::string(cause)).second) {
      warnings.push_back(field.describe(cause));
    }
  }

  std::vector<std::string> warnings;

 private:
  const Scope& scope() const { return rulebook_.settings().scope; }
  KindAnswer served(const GroupKind& kind) const { return kinds_({kind.group, "", kind.kind}); }

  void inspectWriting(const Field& field) {
    if (field.node().mergesLate) {
      warn(field, "kubectl and Helm would let this merge key (<<) override the keys before it; put it first");
    }
    if (field.node().text.find(kReplacement) != std::string::npos) {
      warn(field, "is not UTF-8, and so equals nothing; save the file as UTF-8");
    }
    if (field.isMap()) {
      std::ranges::for_each(field.entries(), [this](const auto& entry) { inspectWriting(entry.second); });
    } else if (field.node().type == Value::Type::list) {
      std::ranges::for_each(field.items(), [this](const Field& item) { inspectWriting(item); });
    }
  }

  // Wherever a rule names a kind, it does so with these two keys.
  void inspectKindsUnder(const Field& field) {
    if (field.node().type == Value::Type::list) {
      std::ranges::for_each(field.items(), [this](const Field& item) { inspectKindsUnder(item); });
    }
    if (!field.isMap()) {
      return;
    }
    const GroupKind kind{field["group"].node().text, field["kind"].node().text};
    if (field["group"].isSet() && field["kind"].isSet() && kind.kind != "*" &&
        served(kind).presence == Presence::absent) {
      warn(field, fmt::format("the group {} serves no kind {}", inQuotes(kind.group), kind.kind));
    }
    for (const auto& [key, value] : field.entries()) {
      if (key != "labels" && key != "selector" && key != "allowed" && key != "namespaceSelector") {
        inspectKindsUnder(value);
      }
    }
  }

  void inspectMatchedKind(const Policy& policy, const PolicyRule& rule, const Match::Kind& kind, const Field& field) {
    const GroupKind& name = kind.name;
    const KindAnswer answer = kind.isWildcard() ? KindAnswer() : served(name);
    const bool isServed = answer.presence == Presence::present;
    if (!kind.resource.empty() && !answer.plural.empty() && kind.resource != answer.plural) {
      warn(field["resource"], fmt::format("{} is served as {}, so no DELETE of it is sent", name.kind, answer.plural));
    }
    if (!answer.spelling.empty() && answer.spelling != name.kind) {
      warn(field["kind"], fmt::format("never matches, as the kind is spelt {}", answer.spelling));
    }
    if (std::ranges::count(exemptKinds(), name) > 0) {
      warn(field, fmt::format("never matches, as no write to a {} is judged", name.kind));
    } else if (name.group != "*" && !scope().hasResource(name.group, answer.plural)) {
      warn(field, "never matches, as the settings apiGroups or guardedResources leave it out");
    } else if (isServed && !answer.namespaced &&
               (!rule.match.namespaces.empty() ||
                (name != kNamespaceKind && !rule.match.namespaceSelector.requirements.empty()))) {
      warn(field, fmt::format("never matches, as a {} is in no namespace and the rule asks for one", name.kind));
    } else if (isServed && policy.isAboutStatus && !answer.hasStatusSubresource &&
               matchesAny(builtInGroups(), name.group)) {
      warn(field,
           fmt::format("never matches, as a StatusPolicy judges writes to a status, and a {} has none", name.kind));
    }
  }

  void inspectNamespace(const Field& field) {
    const std::string pattern = field.text();
    if (!isNamespacePattern(pattern)) {
      warn(field, fmt::format("no namespace can be called {}; list those to match, as there is no negation",
                              inQuotes(escaped(pattern))));
    } else if (matchesAny(scope().allExemptNamespaces(), pattern)) {
      warn(field, "this namespace is exempt");
    }
  }

  void inspectClause(const Policy& policy, const PolicyRule& rule) {
    rule.clause->inspect(rule, [this](const Field& field, std::string_view cause) { warn(field, cause); });
    if (rule.clause->isProtection() && !isProtecting({&policy, &rule})) {
      warn(rule.source, "only reports, and protects nothing: that takes mode: deny, and no warnOnly");
    }
    if (!rule.match.namespaceSelector.canSelect()) {
      warn(rule.source["match"]["namespaceSelector"], "no labels can meet all of it");
    }
    if (rule.clause->onlyInforms() && !policy.isEnforced()) {
      warn(rule.source, "has no effect while its policy only audits");
    }
    for (const Rule* const changed : builtInRules()) {
      const Clause::ModeChange* const change = rule.clause->changeTo(*changed);
      const BuiltIn* const builtIn = rulebook_.builtIn(*changed);
      if (change != nullptr && (builtIn == nullptr ? change->isRaise : !change->isRaise && builtIn->isChosen)) {
        warn(change->source, "has no effect, as the settings give this rule its mode");
      }
    }
  }

  const Rulebook& rulebook_;
  const KindFinder& kinds_;
  std::set<std::string> seen_;
};

}  // namespace

std::vector<std::string> findDeadRules(const Rulebook& rulebook, const KindFinder& kinds) {
  Inspection inspection(rulebook, kinds);
  for (const Policy& policy : rulebook.policies()) {
    if (policy.isPack) {
      continue;
    }
    if (findRule(policy.name) != nullptr) {
      inspection.warnings.push_back(
          fmt::format("{}: this policy has the name of the built-in rule {}. Both are in force, but no setting can "
                      "name the rule until you rename the policy",
                      policy.location, policy.name));
    }
    if (policy.isRepairSuspended) {
      inspection.warnings.push_back(
          fmt::format("{}: {} repairs nothing while it only audits", policy.location, policy.name));
    }
    for (const PolicyRule& rule : policy.rules) {
      inspection.inspect(policy, rule);
    }
  }
  for (const auto& [name, on, origin] : rulebook.settings().dangling) {
    inspection.warnings.push_back(fmt::format("{}: has no effect, as {}", origin, rulebook.describeUnknown(name)));
  }
  for (const Exception& exception : rulebook.settings().exceptions) {
    inspection.inspect(exception);
  }
  return std::move(inspection.warnings);
}

}  // namespace ownerguard
