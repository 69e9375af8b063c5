#include "policies/engine/modes.h"

#include <algorithm>

#include "base/text.h"

namespace ownerguard {
namespace {

Decision apply(Mode configured, Severity severity, bool isStrict, bool isObserving) {
  const bool denies = isStrict ? configured >= Mode::warn && severity != Severity::undeniable
                               : configured == Mode::deny && severity == Severity::full;
  return {denies && !isObserving ? Mode::deny : std::min(configured, Mode::warn), denies && isObserving};
}

}  // namespace

bool isExempt(const Settings& settings, const Write& write) {
  return !settings.scope.contains(write) || (write.isTerminating() && write.removesFinalizer());
}

Decision Modes::decide(const BuiltIn& builtIn, Severity severity) const {
  // Putting an old status in place of a newer one is what a restore is for.
  if (isTrusted_ || (builtIn.rule->trigger == Trigger::statusChanged && write_.origin != Origin::storage &&
                     matchesAny(settings_.restoreUsers, write_.user.name))) {
    return {};
  }
  // A user's policies overrule the packs. Between equals, lowering wins.
  Mode mode = builtIn.mode;
  for (const bool isPack : {true, false}) {
    Mode ceiling = Mode::deny;
    for (const auto& [policy, rule] : matched_) {
      const Clause::ModeChange* const change = rule->clause->changeTo(*builtIn.rule);
      if (change != nullptr && policy->isPack == isPack && policy->isEnforced() &&
          !policy->exempt.covers(write_.user)) {
        mode = change->isRaise ? std::max(mode, change->mode) : mode;
        ceiling = change->isRaise || builtIn.isChosen ? ceiling : std::min(ceiling, change->mode);
      }
    }
    mode = std::min(mode, ceiling);
  }
  return decide(settings_, BuiltIn{builtIn.rule, mode}, capped(severity, builtIn.rule->denial));
}

Decision Modes::decide(const BoundRule& bound, Severity severity) const {
  // Kubernetes' own DELETEs are not sent. It is the backstop that holds against them.
  if (bound.policy->exempt.covers(write_.user) || (isTrusted_ && bound.rule->clause->isProtection())) {
    return {};
  }
  return decide(settings_, bound, capped(severity, Denial::forbidden));
}

Decision Modes::settle(const BuiltIn& builtIn, Severity severity, Evidence& evidence) const {
  const Decision decision = decide(builtIn, severity);
  return enforced(builtIn.sharesName ? decision : excepted(decision, builtIn.rule->name, evidence), evidence);
}

Decision Modes::settle(const BoundRule& bound, Severity severity, Evidence& evidence) const {
  const Decision decision = decide(bound, severity);
  return enforced(bound.rule->clause->isProtection() ? decision : excepted(decision, bound.policy->name, evidence),
                  evidence);
}

bool Modes::observes(std::string_view name, Evidence& evidence) const {
  return enforced({Mode::warn, settings_.observes(name)}, evidence).isObserved;
}

Decision Modes::enforced(Decision decision, Evidence& evidence) const {
  return decision.isObserved && settings_.enforcedIn.holds(write_.kind, write_.ns, write_.subject(), evidence)
             ? Decision{Mode::deny}
             : decision;
}

Decision Modes::excepted(Decision decision, std::string_view name, Evidence& evidence) const {
  for (const Exception& exception : settings_.exceptions) {
    if (decision.mode <= Mode::audit || std::ranges::count(exception.rules, name) == 0) {
      continue;
    }
    const auto [matches, doubt] =
        evidence.ask([&] { return exception.match.matches(write_, write_.subject(), evidence); });
    if (matches) {
      return {.mode = Mode::audit, .exception = &exception};
    }
    // Its Namespace could not be read, and the write may be one that is let through.
    if (doubt) {
      decision = {Mode::warn};
    }
  }
  return decision;
}

// A controller that is refused any write may never get as far as removing its finalizer. It does retry a 409.
Severity Modes::capped(Severity severity, Denial denial) const {
  return isTerminating_ && denial == Denial::forbidden ? Severity::undeniable : severity;
}

Decision Modes::decide(const Settings& settings, const BuiltIn& builtIn, Severity severity) {
  return apply(builtIn.mode, severity, settings.strict && !builtIn.rule->isNotice,
               settings.observes(builtIn.rule->name));
}

Decision Modes::decide(const Settings& settings, const BoundRule& bound, Severity severity) {
  const Policy& policy = *bound.policy;
  const bool isEnforcedAsProtection = bound.rule->clause->isProtection() && !settings.observes(kProtected.name);
  return apply(policy.mode, severity, settings.strict && !policy.isNotice,
               settings.observes(policy.name) && !isEnforcedAsProtection);
}

}  // namespace ownerguard
