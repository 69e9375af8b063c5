#include "policies/engine/protectors.h"

#include <algorithm>

namespace ownerguard {

bool isProtecting(const BoundRule& bound) {
  return bound.policy->mode == Mode::deny && bound.rule->severity == Severity::full;
}

bool fitsBackstop(const PolicyRule& rule) { return std::ranges::all_of(rule.match.when, &Predicate::isPlain); }

std::vector<Protector> protectorsOf(const Rulebook& rulebook, const StoredObject& object, Value content,
                                    Evidence& evidence) {
  std::vector<Protector> protectors;
  const Settings& settings = rulebook.settings();
  const GroupKind kind = object.self.groupKind();
  if (settings.scope.exempts(kind, object.ns, object.self.name)) {
    return protectors;
  }
  const auto holds = [&](const Decision& decision) {
    return decision.mode == Mode::deny ||
           (decision.isObserved && settings.enforcedIn.holds(kind, object.ns, content, evidence));
  };
  const BuiltIn* const builtIn = rulebook.builtIn(kProtected);
  if (builtIn != nullptr && builtIn->mode == Mode::deny && isProtectedByLabel(object, content, evidence)) {
    protectors.push_back({std::string(kProtected.name), holds(Modes::decide(settings, *builtIn))});
  }
  for (const BoundRule& bound : rulebook.protectRules()) {
    if (isProtecting(bound) && protects(*bound.rule, object, content, {}, evidence)) {
      protectors.push_back({bound.policy->name, fitsBackstop(*bound.rule) && holds(Modes::decide(settings, bound))});
    }
  }
  // Its own DELETE is never sent.
  if (!protectors.empty() && !settings.scope.hasResource(kind.group, evidence.kind(kindOf(object.self)).plural)) {
    protectors.clear();
  }
  return protectors;
}

}  // namespace ownerguard
