#pragma once

#include <map>
#include <string>
#include <vector>

#include "policies/load/policy.h"

namespace ownerguard {

// The policy rules for one kind. A rule that demands a label's value is only looked at for objects that have it, so
// that a review's cost does not grow with the number of policies.
class RuleIndex {
 public:
  void add(BoundRule entry);

  const std::vector<BoundRule>& all() const { return rules_; }
  // Those whose selector selects the object, in the order in which they were added.
  std::vector<BoundRule> selecting(Value object) const;

 private:
  using Positions = std::vector<std::size_t>;

  std::vector<BoundRule> rules_;
  Positions unindexed_;
  std::map<std::string, std::map<std::string, Positions, std::less<>>, std::less<>> byLabel_;
};

}  // namespace ownerguard
