#include "policies/engine/rulebook.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace ownerguard {

Rulebook::Rulebook(Settings settings, std::vector<Policy> policies)
    : settings_(std::move(settings)), policies_(std::move(policies)) {
  for (const Rule* const rule : builtInRules()) {
    builtIns_.push_back(
        {.rule = rule,
         .mode = rule->defaultMode,
         .repairs = rule->repair && !(rule->repair->isForRestoreUsers && settings_.restoreUsers.empty()),
         .sharesName = std::ranges::count(policies_, rule->name, &Policy::name) > 0});
  }
  applyModes();
  applyRepairs();
  makeListings();
  for (const auto& [name, on, origin] : settings_.enforced) {
    listing(name, origin);
  }

  std::erase_if(builtIns_, [](const BuiltIn& builtIn) { return builtIn.mode == Mode::off; });
  std::erase_if(policies_, [](const Policy& policy) { return policy.mode == Mode::off; });
  indexRules();
}

void Rulebook::indexRules() {
  std::vector<BoundRule> rules;
  for (const Policy& policy : policies_) {
    for (const PolicyRule& rule : policy.rules) {
      if (policy.isEnforced()) {
        rule.clause->addTo(ties_, rule.match);
      }
      if (!rule.clause->bearsOnReviews()) {
        continue;
      }
      rules.push_back({&policy, &rule});
      for (const Match::Kind& kind : rule.match.kinds) {
        byKind_.try_emplace(kind.name);
      }
    }
  }
  // So that the lookups of a policy that only audits take no time from the others.
  std::ranges::stable_partition(rules, [](const BoundRule& entry) { return entry.policy->isEnforced(); });
  const auto protecting =
      std::ranges::stable_partition(rules, [](const BoundRule& entry) { return !entry.rule->clause->isProtection(); });
  protectRules_.assign(protecting.begin(), protecting.end());
  rules.erase(protecting.begin(), protecting.end());
  for (auto& [kind, index] : byKind_) {
    for (const BoundRule& entry : rules) {
      if (entry.rule->match.hasKind(kind)) {
        index.add(entry);
      }
    }
  }
}

const RuleIndex& Rulebook::rulesFor(const GroupKind& kind) const {
  static const RuleIndex kNone;
  auto found = byKind_.find(kind);
  found = found == byKind_.end() ? byKind_.find({kind.group, "*"}) : found;
  found = found == byKind_.end() ? byKind_.find({"*", "*"}) : found;
  return found == byKind_.end() ? kNone : found->second;
}

const BuiltIn* Rulebook::builtIn(const Rule& rule) const {
  const auto found = std::ranges::find(builtIns_, &rule, &BuiltIn::rule);
  return found == builtIns_.end() ? nullptr : &*found;
}

BuiltIn* Rulebook::builtInNamed(const std::string& name) {
  const auto found = std::ranges::find(builtIns_, findRule(name), &BuiltIn::rule);
  return found == builtIns_.end() || found->sharesName ? nullptr : &*found;
}

std::vector<const PolicyRule*> Rulebook::rulesNeeding(Need::Write write) const {
  std::vector<const PolicyRule*> rules;
  for (const Policy& policy : policies_) {
    for (const PolicyRule& rule : policy.rules) {
      if (rule.clause->need().on == write) {
        rules.push_back(&rule);
      }
    }
  }
  return rules;
}

void Rulebook::applyModes() {
  for (const auto& [name, mode, origin] : settings_.modes) {
    if (BuiltIn* const builtIn = builtInNamed(name)) {
      builtIn->mode = mode;
      builtIn->isChosen = true;
    } else {
      policyNamed(name, origin).mode = mode;
    }
  }
}

void Rulebook::applyRepairs() {
  for (const auto& [name, on, origin] : settings_.repairs) {
    BuiltIn* const builtIn = builtInNamed(name);
    const auto own = builtIn != nullptr ? builtIn->rule->repair : std::nullopt;
    if (on && !(builtIn != nullptr ? own.has_value() : policyNamed(name, origin).hasRepairableRule())) {
      throw InputError(fmt::format("{}: {} has no repair", origin, name));
    }
    if (on && own && own->isForRestoreUsers && settings_.restoreUsers.empty()) {
      throw InputError(origin +
                       ": this repair is for named users only; give --restore-user, or restoreUsers in the settings");
    }
    (builtIn != nullptr ? builtIn->repairs : policyNamed(name, origin).repair) = on;
  }
  // A repair would hide the bug that strict settings are there to find.
  for (BuiltIn& builtIn : builtIns_) {
    builtIn.repairs = builtIn.repairs && !settings_.strict;
  }
  for (Policy& policy : policies_) {
    policy.isRepairSuspended = policy.repair && policy.mode == Mode::audit;
    policy.repair = policy.repair && !settings_.strict && !policy.isRepairSuspended;
  }
}

void Rulebook::makeListings() {
  for (const BuiltIn& builtIn : builtIns_) {
    const Rule& rule = *builtIn.rule;
    listings_.push_back({std::string(rule.name), std::string(rule.description), "built in",
                         Modes::decide(settings_, builtIn).mode,
                         rule.repair ? std::optional(builtIn.repairs) : std::nullopt});
  }
  for (const Policy& policy : policies_) {
    Mode mode = Mode::off;
    for (const PolicyRule& rule : policy.rules) {
      mode = std::max(mode, Modes::decide(settings_, BoundRule{&policy, &rule}).mode);
    }
    listings_.push_back({policy.name, policy.description, policy.location, mode,
                         policy.hasRepairableRule() ? std::optional(policy.repair) : std::nullopt});
  }
}

const Rulebook::Listing& Rulebook::listing(const std::string& name, const std::string& origin) const {
  // The policies come last.
  const auto found = std::ranges::find(listings_.rbegin(), listings_.rend(), name, &Listing::name);
  if (found == listings_.rend()) {
    failOnName(name, origin);
  }
  return *found;
}

Policy& Rulebook::policyNamed(const std::string& name, const std::string& origin) {
  const auto found = std::ranges::find(policies_, name, &Policy::name);
  if (found == policies_.end()) {
    failOnName(name, origin);
  }
  return *found;
}

void Rulebook::failOnName(const std::string& name, const std::string& origin) const {
  throw InputError(origin + ": " + describeUnknown(name));
}

std::string Rulebook::describeUnknown(const std::string& name) const {
  std::vector<std::string_view> names;
  std::ranges::transform(builtInRules(), std::back_inserter(names), &Rule::name);
  std::ranges::transform(policies_, std::back_inserter(names), &Policy::name);
  return fmt::format("no rule or policy is named {}; the nearest is \"{}\"", inQuotes(name), nearest(name, names));
}

}  // namespace ownerguard
