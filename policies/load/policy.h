#pragma once

#include <string>
#include <vector>

#include "policies/clauses/clause.h"
#include "policies/load/exception.h"

namespace ownerguard {

struct Policy {
  std::string name{};
  std::string description{};
  std::string location{};  // File and line.
  bool isPack = false;
  bool isAboutStatus = false;
  Mode mode = Mode::warn;
  bool isNotice = false;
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

struct PolicySet {
  std::vector<Policy> policies{};
  std::vector<Exception> exceptions{};

  // Adds a policy or an exception. Throws InputError.
  void read(const Field& document);
};

// The documents of a file, with lists unwrapped as `kubectl get` prints them.
std::vector<Field> policyDocuments(const Source& source);

// Checks that the document is a policy, an exception or a Test, and says whether the last. They may share a file or a
// directory.
bool isTestDocument(const Field& document);

// All that is in a file, which must not be empty. Throws InputError.
PolicySet loadPolicies(const Source& source);

}  // namespace ownerguard
