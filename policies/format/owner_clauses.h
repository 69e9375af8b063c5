#pragma once

#include <functional>
#include <optional>
#include <string>

#include "policies/format/policy.h"
#include "policies/model/repair.h"

namespace ownerguard {

// How a write breaks one rule of a policy.
struct Breach {
  std::string problem{};
  std::string advice{};              // What follows from it and how to fix it. A rule's `message` takes its place.
  bool stored = false;               // The write did not introduce it: it may be repaired, but is not reported.
  std::function<Repair()> repair{};  // Empty where there is none. It may look objects up.
};

struct ClauseInput {
  const Write& write;
  Evidence& evidence;
  // Whether no policy forbids this reference on this object.
  std::function<bool(const OwnerReference&)> isPermitted;
};

// Judges a rule that matches the write's object. The result refers to all the arguments.
std::optional<Breach> findOwnerBreach(const PolicyRule& rule, const ClauseInput& input);

bool forbids(const Clause& clause, const OwnerReference& owner);

// Whether the clause expects `to` to become the controller in place of `from`.
bool namesHandover(const Clause& clause, const OwnerReference& from, const OwnerReference& to);

}  // namespace ownerguard
