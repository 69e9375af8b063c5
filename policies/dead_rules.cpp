#include "policies/dead_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "policies/model/evidence.h"
#include "policies/model/text.h"

namespace ownerguard {
namespace {

const GroupKind kNamespace{"", "Namespace"};
const GroupKind kDefinition{"apiextensions.k8s.io", "CustomResourceDefinition"};

bool canSelect(const Selector& selector) {
  return std::ranges::all_of(selector.requirements, [&](const Selector::Requirement& demand) {
    const auto isPermitted = [&](const std::string& value) {
      return std::ranges::all_of(selector.requirements, [&](const Selector::Requirement& other) {
        return other.key != demand.key ||
               (other.values.empty() || std::ranges::count(other.values, value) > 0) != other.negated;
      });
    };
    // No list holds this value, so it stands for any other.
    const std::vector<std::string> candidates = demand.values.empty() ? std::vector<std::string>{" "} : demand.values;
    const auto narrows = [&](const Selector::Requirement& other) {
      return other.key == demand.key && !other.negated && !other.values.empty();
    };
    const bool isLeftToOthers =
        demand.negated || (demand.values.empty() && std::ranges::any_of(selector.requirements, narrows));
    return isLeftToOthers || std::ranges::any_of(candidates, isPermitted);
  });
}

class Inspection {
 public:
  Inspection(const Rulebook& rulebook, Lookup& kinds) : rulebook_(rulebook), evidence_(kinds) {}

  void inspect(const Policy& policy, const PolicyRule& rule) {
    const Field match = rule.source["match"];
    inspectKindsUnder(rule.source);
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
    if (!canSelect(rule.match.selector)) {
      warn(match["selector"], "no labels can meet all of it");
    }
    inspectClause(policy, rule);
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
  const KindAnswer& served(const GroupKind& kind) { return evidence_.kind({kind.group, "", kind.kind}); }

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
      if (key != "labels" && key != "selector" && key != "allowed") {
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
    } else if (isServed && !answer.namespaced && !rule.match.namespaces.empty()) {
      warn(field, fmt::format("never matches, as a {} is in no namespace and the rule lists some", name.kind));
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
    if (const auto* const guard = std::get_if<GuardDelete>(&rule.clause)) {
      const Field field = rule.source["guardDelete"];
      for (const GroupKind& container : {kNamespace, kDefinition}) {
        if (!guard->ownedBy && std::ranges::count(rule.match.kinds, container, &Match::Kind::name) > 0) {
          warn(field, fmt::format("guards only what names the {} itself as owner, and not its contents; say with "
                                  "ownedBy whose dependents to guard",
                                  container.kind));
        }
      }
      if (!canSelect(guard->selector)) {
        warn(field["selector"], "no labels can meet all of it");
      }
    }
    if (changesModes(rule.clause) && !policy.isEnforced()) {
      warn(rule.source, "has no effect while its policy only audits");
    }
    for (const bool isRaise : {true, false}) {
      for (const auto& [name, field] : rule.source[isRaise ? "raise" : "lower"].entries()) {
        const auto builtIn = std::ranges::find(rulebook_.builtIns(), findRule(name), &Rulebook::BuiltIn::rule);
        if (builtIn == rulebook_.builtIns().end() ? isRaise : !isRaise && builtIn->isChosen) {
          warn(field, "has no effect, as the settings give this rule its mode");
        }
      }
    }
  }

  const Rulebook& rulebook_;
  Evidence evidence_;
  std::set<std::string> seen_;
};

}  // namespace

std::vector<std::string> findDeadRules(const Rulebook& rulebook, Lookup& kinds) {
  Inspection inspection(rulebook, kinds);
  for (const Policy& policy : rulebook.policies()) {
    if (policy.isPack) {
      continue;
    }
    if (policy.isRepairSuspended) {
      inspection.warnings.push_back(
          fmt::format("{}: {} repairs nothing while it only audits", policy.location, policy.name));
    }
    for (const PolicyRule& rule : policy.rules) {
      inspection.inspect(policy, rule);
    }
  }
  return std::move(inspection.warnings);
}

}  // namespace ownerguard
