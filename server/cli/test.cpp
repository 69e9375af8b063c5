#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "base/text.h"
#include "server/cli/commands.h"
#include "server/cli/common.h"
#include "server/report/junit.h"
#include "server/report/report.h"
#include "server/tools/check/test_case.h"

namespace ownerguard {

int runTests(const TestFlags& flags, SettingsFlags settings) {
  // The policies beside the cases are the ones under test.
  std::ranges::copy(flags.paths, std::back_inserter(settings.policies));
  const Configuration files = readConfiguration(settings);
  const auto rulebook = makeRulebook(settings, files);
  printPolicyWarnings(*rulebook);
  const Settings& base = rulebook->settings();
  const std::vector<Policy> policies = files.load().policies;

  std::vector<TestOutcome> outcomes;
  const Configuration tested = readConfiguration({.policies = flags.paths});
  for (const Source& source : tested.files->texts()) {
    for (const TestCase& test : loadTestCases(source)) {
      outcomes.push_back({test.name, test.file, test.line, check(test, base, policies)});
    }
  }
  if (outcomes.empty()) {
    outcomes.push_back({"there are cases", join(flags.paths, ", "), 1, {"no document of kind Test holds a case"}});
  }
  std::size_t failed = 0;
  for (const auto& [name, file, line, failures] : outcomes) {
    failed += failures.empty() ? 0 : 1;
    std::cout << fmt::format("{} {}:{}: {}\n",
                             failures.empty() ? paint("ok  ", Colour::green) : paint("FAIL", Colour::red), file, line,
                             printable(name, 400));
    for (const std::string& failure : failures) {
      std::cout << "     " << printable(failure, 2048) << '\n';
    }
  }
  std::cout << fmt::format("{} passed, {} failed\n", outcomes.size() - failed, failed);
  writeReport("--junit", flags.junit, junitOf(outcomes));
  return failed == 0 ? 0 : 1;
}

}  // namespace ownerguard
