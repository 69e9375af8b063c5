#pragma once

#include <span>

#include "policies/load/settings.h"
#include "policies/rules/rule.h"

namespace ownerguard {

// A built-in rule, with the mode that it has by default or by the settings.
struct BuiltIn {
  const Rule* rule;
  Mode mode;
  bool isChosen = false;    // The settings name its mode.
  bool repairs = false;     // It has a repair, which is on.
  bool sharesName = false;  // With a policy. Modes, repairs and exceptions that give the name mean the policy.
};

struct Decision {
  Mode mode = Mode::off;
  bool isObserved = false;               // It would be a denial, were the settings not observing.
  const Exception* exception = nullptr;  // That has lowered it.

  bool wouldDeny() const { return mode == Mode::deny || isObserved; }
};

// Decides the mode of each rule and policy for one write. Exemptions, `raise`, `lower`, `--strict`, `--observe`,
// `enforce` and exceptions meet here. It refers to its arguments.
class Modes {
 public:
  // `matched` are the rules of policies whose `match` holds for the write.
  Modes(const Settings& settings, const Write& write, std::span<const BoundRule> matched)
      : settings_(settings), write_(write), matched_(matched) {}

  // For a fault of that severity. Where it is `off` for a full one, there is nothing to look for.
  Decision decide(const BuiltIn& builtIn, Severity severity = Severity::full) const;
  Decision decide(const BoundRule& bound, Severity severity = Severity::full) const;
  // What they come to where no write is in question.
  static Decision decide(const Settings& settings, const BuiltIn& builtIn, Severity severity = Severity::full);
  static Decision decide(const Settings& settings, const BoundRule& bound, Severity severity = Severity::full);

  // The last word on a fault that was found. It may read the write's Namespace, which other writes are spared.
  Decision settle(const BuiltIn& builtIn, Severity severity, Evidence& evidence) const;
  Decision settle(const BoundRule& bound, Severity severity, Evidence& evidence) const;
  // Whether a repair is only told of. It may read the Namespace too.
  bool observes(std::string_view name, Evidence& evidence) const;

 private:
  Decision enforced(Decision decision, Evidence& evidence) const;
  Decision excepted(Decision decision, std::string_view name, Evidence& evidence) const;
  Severity capped(Severity severity, Denial denial) const;

  const Settings& settings_;
  const Write& write_;
  std::span<const BoundRule> matched_;
  bool isTrusted_ = isTrustedByBuiltInRules(write_);
  bool isTerminating_ = write_.isTerminating();
};

// Whether every rule and policy is off for the write.
bool isExempt(const Settings& settings, const Write& write);

}  // namespace ownerguard
