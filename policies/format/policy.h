#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "policies/format/match.h"
#include "policies/model/finding.h"

namespace ownerguard {

struct Forbid {
  struct Entry {
    GroupKind kind{};
    bool onlyAsController = false;
    std::optional<NamedObject> replaceWith{};
  };
  std::vector<Entry> entries;
};

struct OnlyControllers {
  std::vector<GroupKind> kinds;
};

struct Required {
  NamedObject controller;
};

struct Supersedes {
  NamedObject controller;
  GroupKind over;
};

struct AllowHandover {
  GroupKind from;
  GroupKind to;
};

// What one rule demands. docs/policies.md describes each.
using Clause = std::variant<Forbid, OnlyControllers, Required, Supersedes, AllowHandover>;

inline bool isRepairable(const Clause& clause) {
  return std::holds_alternative<Forbid>(clause) || std::holds_alternative<Required>(clause) ||
         std::holds_alternative<Supersedes>(clause);
}

struct PolicyRule {
  Match match;
  Clause clause;
  std::optional<Template> message;
  Severity severity;
};

// Writers that something does not apply to. Each name may end in `*`.
struct Exemption {
  std::vector<std::string> users{};
  std::vector<std::string> groups{};

  bool covers(const User& user) const;
};

struct Policy {
  std::string name{};
  std::string description{};
  std::string location{};  // File and line.
  Mode mode = Mode::warn;
  bool repair = false;
  Exemption exempt{};
  std::vector<PolicyRule> rules{};

  bool hasRepairableRule() const;
};

// Every policy in a file, which must hold at least one. Throws InputError.
std::vector<Policy> loadPolicies(const Source& source);

}  // namespace ownerguard
