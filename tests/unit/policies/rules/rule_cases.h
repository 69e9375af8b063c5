#pragma once

#include <functional>

#include "tests/unit/scenario.h"

namespace ownerguard::test {

struct RuleCase {
  std::string rule;
  std::string behaviour;
  Mode expected;  // `off` where the rule must stay silent.
  std::function<Result(Scenario&)> write;
  std::string mentions{};
};

std::vector<RuleCase> ownerRuleCases();
std::vector<RuleCase> statusRuleCases();
std::vector<RuleCase> statusOverTimeCases();
std::vector<RuleCase> deleteRuleCases();

}  // namespace ownerguard::test
