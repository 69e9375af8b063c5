#pragma once

#include <map>
#include <vector>

#include "policies/engine/modes.h"
#include "policies/engine/rule_index.h"

namespace ownerguard {

// The rules and policies in force: the built-in ones, the user's, and the settings applied to both. Immutable.
class Rulebook {
 public:
  // A rule or a policy, in whatever mode.
  struct Listing {
    std::string name;
    std::string description;
    std::string location;
    Mode mode;
    std::optional<bool> repair;  // Unset where it has none.
  };

  // Throws InputError.
  Rulebook(Settings settings, std::vector<Policy> policies);
  Rulebook(const Rulebook&) = delete;
  Rulebook& operator=(const Rulebook&) = delete;

  const Settings& settings() const { return settings_; }
  const std::vector<Listing>& listings() const { return listings_; }
  // Throws InputError from `origin`, with the nearest name.
  const Listing& listing(const std::string& name, const std::string& origin) const;
  std::string describeUnknown(const std::string& name) const;

  // None of these holds anything in mode `off`.
  const std::vector<BuiltIn>& builtIns() const { return builtIns_; }
  const std::vector<Policy>& policies() const { return policies_; }
  const RuleIndex& rulesFor(const GroupKind& kind) const;

  // Null where it is off.
  const BuiltIn* builtIn(const Rule& rule) const;
  bool isOn(const Rule& rule) const { return builtIn(rule) != nullptr; }
  // Those of policies that only audit come last.
  const std::vector<BoundRule>& protectRules() const { return protectRules_; }
  std::vector<const PolicyRule*> rulesNeeding(Need::Write write) const;

  const Ties& ties() const { return ties_; }

 private:
  void applyModes();
  void applyRepairs();
  void makeListings();
  void indexRules();
  [[noreturn]] void failOnName(const std::string& name, const std::string& origin) const;
  // Null where there is none, or a policy has the name too.
  BuiltIn* builtInNamed(const std::string& name);
  Policy& policyNamed(const std::string& name, const std::string& origin);

  Settings settings_;
  Ties ties_;
  std::vector<Listing> listings_;
  std::vector<BuiltIn> builtIns_;
  std::vector<Policy> policies_;
  std::vector<BoundRule> protectRules_;
  std::map<GroupKind, RuleIndex> byKind_;
};

}  // namespace ownerguard
