#include "policies/modes.h"

#include <algorithm>

#include "base/text.h"

namespace ownerguard {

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
      for (const Clause::ModeChange& change : rule->clause->modeChanges) {
        if (change.rule == builtIn.rule->name && policy->isPack == isPack && policy->isEnforced() &&
            !policy->exempt.covers(write_.user)) {
          mode = change.isRaise ? std::max(mode, change.mode) : mode;
          ceiling = change.isRaise || builtIn.isChosen ? ceiling : std::min(ceiling, change.mode);
        }
      }
    }
    mode = std::min(mode, ceiling);
  }
  return decide(mode, severity, builtIn.rule->denial);
}

Decision Modes::decide(const Policy& policy, Severity severity) const {
  return policy.exempt.covers(write_.user) ? Decision() : decide(policy.mode, severity, Denial::forbidden);
}

Decision Modes::decide(Mode configured, Severity severity, Denial denial) const {
  // A controller that is refused any write may never get as far as removing its finalizer. It does retry a 409.
  return decide(settings_, configured, isTerminating_ && denial == Denial::forbidden ? Severity::undeniable : severity);
}

Decision Modes::decide(const Settings& settings, Mode configured, Severity severity) {
  const bool denies = settings.strict ? configured >= Mode::warn && severity != Severity::undeniable
                                      : configured == Mode::deny && severity == Severity::full;
  return {denies && !settings.observe ? Mode::deny : std::min(configured, Mode::warn), denies && settings.observe};
}

}  // namespace ownerguard
