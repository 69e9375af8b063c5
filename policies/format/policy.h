#pragma once

#include <map>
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

struct GuardDelete {
  GroupKind dependents{};
  std::vector<std::pair<std::string, Template>> labels{};
  Selector selector{};
  std::optional<GroupKind> ownedBy{};  // In place of the object that is being deleted.
};

struct Require {
  std::vector<Predicate> tests;
};

struct Related {
  NamedObject object;
  std::vector<Predicate> tests;
};

struct Transitions {
  struct Exit {
    Scalar from;
    std::vector<Scalar> to;  // Empty for a terminal value.
  };

  Path path;
  std::vector<Exit> exits{};
};

struct KeepConditions {
  Path list;
  std::vector<std::string> types;
};

struct Raise {
  std::map<std::string, Mode, std::less<>> modes;  // By the built-in rule's name.
};

struct Lower {
  std::map<std::string, Mode, std::less<>> modes;
};

// What one rule demands. docs/policies.md describes each.
using Clause = std::variant<Forbid, OnlyControllers, Required, Supersedes, AllowHandover, GuardDelete, Require, Related,
                            Transitions, KeepConditions, Raise, Lower>;

inline bool changesModes(const Clause& clause) {
  return std::holds_alternative<Raise>(clause) || std::holds_alternative<Lower>(clause);
}

inline bool isRepairable(const Clause& clause) {
  return std::holds_alternative<Forbid>(clause) || std::holds_alternative<Required>(clause) ||
         std::holds_alternative<Supersedes>(clause);
}

struct PolicyRule {
  Match match;
  Clause clause;
  std::optional<Template> message;
  Severity severity;
  Field source;

  // Whether it may read more of an object than built-in rules do.
  bool readsAnyField() const { return !changesModes(clause) || !match.when.empty(); }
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
  bool isPack = false;
  bool isAboutStatus = false;
  Mode mode = Mode::warn;
  bool repair = false;
  bool isRepairSuspended = false;  // It was asked for, but the policy only audits.
  Exemption exempt{};
  std::vector<PolicyRule> rules{};

  bool hasRepairableRule() const;
  // One that only audits repairs nothing, and has no bearing on any other rule or policy.
  bool isEnforced() const { return mode >= Mode::warn; }
};

// A rule, and the policy that gives it its name and mode.
struct BoundRule {
  const Policy* policy;
  const PolicyRule* rule;
};

// The documents of a file, with lists unwrapped as `kubectl get` prints them.
std::vector<Field> policyDocuments(const Source& source);

// Checks that the document is a policy or a Test, and says which. The two may share a file or a directory.
bool isTestDocument(const Field& document);

// Every policy in a file, which must not be empty. Throws InputError.
std::vector<Policy> loadPolicies(const Source& source);

}  // namespace ownerguard
