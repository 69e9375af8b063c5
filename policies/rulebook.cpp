#include "policies/rulebook.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace ownerguard {

Rulebook::Rulebook(Settings settings, std::vector<Policy> policies)
    : settings_(std::move(settings)), policies_(std::move(policies)) {
  for (const Rule* const rule : builtInRules()) {
    // A policy that had the name first keeps it.
    if (std::ranges::count(policies_, rule->name, &Policy::name) == 0) {
      builtIns_.push_back({rule, rule->defaultMode});
    }
  }
  applyModes();
  applyRepairs();
  makeListings();
  for (const auto& [name, on, origin] : settings_.enforced) {
    listing(name, origin);
  }

  std::erase_if(builtIns_, [](const BuiltIn& builtIn) { return builtIn.mode == Mode::off; });
  std::erase_if(policies_, [](const Policy& policy) { return policy.mode == Mode::off; });
  stripsDeadOwners_ = stripsDeadOwners_ && isOn(kOwnerMissing);
  mergesControllers_ = mergesControllers_ && isOn(kOwnerDuplicate);
  indexRules();
}

void Rulebook::indexRules() {
  std::vector<BoundRule> rules;
  for (const Policy& policy : policies_) {
    for (const PolicyRule& rule : policy.rules) {
      if (const auto& belonging = rule.clause->belonging) {
        if (policy.isEnforced()) {
          ties_.add(rule.match, *belonging);
        }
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
  const auto protecting = std::ranges::stable_partition(
      rules, [](const BoundRule& entry) { return entry.rule->clause->need.on != Need::Write::anyDeletion; });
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

bool Rulebook::isOn(const Rule& rule) const { return std::ranges::count(builtIns_, &rule, &BuiltIn::rule) > 0; }

std::vector<const PolicyRule*> Rulebook::rulesNeeding(Need::Write write) const {
  std::vector<const PolicyRule*> rules;
  for (const Policy& policy : policies_) {
    for (const PolicyRule& rule : policy.rules) {
      if (rule.clause->need.on == write) {
        rules.push_back(&rule);
      }
    }
  }
  return rules;
}

void Rulebook::applyModes() {
  for (const auto& [name, mode, origin] : settings_.modes) {
    const auto builtIn = std::ranges::find(builtIns_, findRule(name), &BuiltIn::rule);
    if (builtIn == builtIns_.end()) {
      policyNamed(name, origin).mode = mode;
    } else {
      *builtIn = {builtIn->rule, mode, true};
    }
  }
}

void Rulebook::applyRepairs() {
  for (const auto& [name, on, origin] : settings_.repairs) {
    if (name == kOwnerMissing.name) {
      if (on && settings_.restoreUsers.empty()) {
        throw InputError(origin +
                         ": this repair is for named users only; give --restore-user, or restoreUsers in the settings");
      }
      stripsDeadOwners_ = on;
      continue;
    }
    if (name == kOwnerDuplicate.name) {
      mergesControllers_ = on;
      continue;
    }
    Policy* const policy =
        std::ranges::count(builtIns_, findRule(name), &BuiltIn::rule) == 0 ? &policyNamed(name, origin) : nullptr;
    if (on && (policy == nullptr || !policy->hasRepairableRule())) {
      throw InputError(fmt::format("{}: {} has no repair", origin, name));
    }
    if (policy != nullptr) {
      policy->repair = on;
    }
  }
  // A repair would hide the bug that strict settings are there to find.
  stripsDeadOwners_ = stripsDeadOwners_ && !settings_.strict;
  mergesControllers_ = mergesControllers_ && !settings_.strict;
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
                         &rule == &kOwnerMissing     ? std::optional(stripsDeadOwners_)
                         : &rule == &kOwnerDuplicate ? std::optional(mergesControllers_)
                                                     : std::nullopt});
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
  const auto found = std::ranges::find(listings_, name, &Listing::name);
  if (found == listings_.end()) {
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
