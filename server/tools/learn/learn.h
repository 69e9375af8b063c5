#pragma once

#include <ostream>
#include <set>

#include "policies/load/policy.h"
#include "policies/model/finding.h"
#include "server/tools/learn/census.h"

namespace ownerguard {

// A habit of one operator, with three examples or more and no counter-example.
struct Lesson {
  std::string group;  // The operator's API group.
  Census::Kind kind;
  Selector selector;
  std::vector<Census::Kind> owners;  // The only kinds that own such objects; or the one that `label` names.
  std::string label;
  std::size_t examples;
};

// For each custom API group but those in `known`.
std::vector<Lesson> learn(const Census& census, const std::set<std::string>& known);

// The API groups whose owners these policies are about.
std::set<std::string> groupsIn(const std::vector<Policy>& policies);

// The findings of the one case in a Test document, under these policies.
using CaseRunner = std::vector<Finding> (*)(const Source& test, const std::vector<Policy>& policies);

// One policy for each operator, and a Test that they pass beside `packs`.
void printLessons(std::ostream& out, const std::vector<Lesson>& lessons, const std::vector<Policy>& packs,
                  CaseRunner runCase);

}  // namespace ownerguard
