#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "policies/format/policy.h"
#include "policies/model/repair.h"

namespace ownerguard {

// How a write breaks one rule of a policy.
struct Breach {
  std::string problem{};
  std::string advice{};  // What follows from it and how to fix it. A rule's `message` takes its place.
  Severity severity = Severity::full;
  bool stored = false;               // The write did not introduce it: it may be repaired, but is not reported.
  std::function<Repair()> repair{};  // Empty where there is none. It may look objects up.
};

struct ClauseInput {
  const Write& write;
  Evidence& evidence;
  std::span<const BoundRule> matched;  // The rules that apply to the object, so that repairs do not undo each other.
};

// Each judges a rule that matches the write's object, and ignores the others' clauses. A result refers to the
// arguments.
std::optional<Breach> findOwnerBreach(const PolicyRule& rule, const ClauseInput& input);
std::optional<Breach> findStatusBreach(const PolicyRule& rule, const ClauseInput& input);
std::optional<Breach> findDeleteBreach(const PolicyRule& rule, const ClauseInput& input);

// Whether the clause could have anything to say about an object with these owners.
bool concerns(const Clause& clause, const Owners& owners);

// Whether the clause expects `to` to become the controller in place of `from`.
bool namesHandover(const Clause& clause, const OwnerReference& from, const OwnerReference& to);

}  // namespace ownerguard
