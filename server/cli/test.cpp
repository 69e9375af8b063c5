#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <iostream>

#include "base/text.h"
#include "server/cli/commands.h"
#include "server/cli/common.h"
#include "server/offline/report.h"
#include "server/offline/test_case.h"

namespace ownerguard {
namespace {

struct Outcome {
  std::string name;
  std::string file;
  int line;
  std::vector<std::string> failures;
};

std::string escapeXml(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text, 4096)) {
    const bool isSpecial = letter == '<' || letter == '>' || letter == '&' || letter == '"';
    escaped += isSpecial ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return escaped;
}

void writeJunit(const std::string& path, const std::vector<Outcome>& outcomes, std::size_t failed) {
  std::ofstream out(path);
  out << fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites tests=\"{0}\" failures=\"{1}\">\n"
      "  <testsuite name=\"ownerguard\" tests=\"{0}\" failures=\"{1}\" errors=\"0\">\n",
      outcomes.size(), failed);
  for (const Outcome& outcome : outcomes) {
    out << fmt::format(R"(    <testcase name="{0}" classname="{1}" file="{1}" line="{2}">)", escapeXml(outcome.name),
                       escapeXml(outcome.file), outcome.line);
    if (!outcome.failures.empty()) {
      out << fmt::format(R"(<failure message="{0}">{0}</failure>)", escapeXml(join(outcome.failures, "; ")));
    }
    out << "</testcase>\n";
  }
  if (!(out << "  </testsuite>\n</testsuites>\n" << std::flush)) {
    throw std::system_error(errno, std::generic_category(), "--junit: " + path);
  }
}

}  // namespace

int runTests(const TestFlags& flags, SettingsFlags settings) {
  // The policies beside the cases are the ones under test.
  std::ranges::copy(flags.paths, std::back_inserter(settings.policies));
  const Configuration files = readConfiguration(settings);
  const auto rulebook = makeRulebook(settings, files);
  printPolicyWarnings(*rulebook);
  const Settings& base = rulebook->settings();
  const std::vector<Policy> policies = combine(files.sources);

  std::vector<Outcome> outcomes;
  const Configuration tested = readConfiguration({.policies = flags.paths});
  for (const Source& source : tested.policyFiles()) {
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
  if (!flags.junit.empty()) {
    writeJunit(flags.junit, outcomes, failed);
  }
  return failed == 0 ? 0 : 1;
}

}  // namespace ownerguard
