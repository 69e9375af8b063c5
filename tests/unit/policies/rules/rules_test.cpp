// For every built-in rule, writes that it must find and writes that it must let through.

#include <doctest/doctest.h>

#include <algorithm>

#include "tests/unit/policies/rules/rule_cases.h"

namespace ownerguard::test {
namespace {

std::vector<RuleCase> allCases() {
  std::vector<RuleCase> cases = ownerRuleCases();
  std::ranges::copy(statusRuleCases(), std::back_inserter(cases));
  std::ranges::copy(statusOverTimeCases(), std::back_inserter(cases));
  std::ranges::copy(deleteRuleCases(), std::back_inserter(cases));
  return cases;
}

TEST_CASE("each rule gives the expected mode, and a message that names it") {
  for (const RuleCase& example : allCases()) {
    INFO(example.rule, ": ", example.behaviour);
    Scenario scenario;
    Result result = example.write(scenario);
    std::erase_if(result.findings, [&](const Finding& finding) { return finding.rule != example.rule; });
    CHECK(result.summary() ==
          (example.expected == Mode::off ? "" : example.rule + ':' + std::string(nameOf(example.expected))));
    for (const Finding& finding : result.findings) {
      INFO(finding.message());
      CHECK(finding.message().starts_with("ownerguard " + example.rule + ": "));
      CHECK(contains(finding.message(), example.mentions));
      // Beside other webhooks' warnings, the API server may cut one there.
      CHECK((finding.mode != Mode::warn || finding.message().size() <= 256));
    }
  }
}

TEST_CASE("every rule has a case that it finds and one that it lets through") {
  const std::vector<RuleCase> cases = allCases();
  for (const Rule* const rule : builtInRules()) {
    // The tests of `audit` have the cases of the rules that no write meets.
    if (rule->trigger == Trigger::storedOwners || rule->trigger == Trigger::storedStatus) {
      continue;
    }
    INFO(std::string(rule->name));
    for (const bool silent : {true, false}) {
      CHECK(std::ranges::any_of(cases, [&](const RuleCase& example) {
        return example.rule == rule->name && (example.expected == Mode::off) == silent;
      }));
    }
  }
}

}  // namespace
}  // namespace ownerguard::test
