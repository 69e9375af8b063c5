#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/tools/check/dry_run.h"

namespace ownerguard {

// One write from a `Test` document, and what it should meet.
struct TestCase {
  struct ExpectedFinding {
    std::string rule;
    std::string mode;     // A mode, or "repaired".
    std::string message;  // Text that it must contain.
  };

  std::string name{};
  std::string file{};
  int line = 0;
  Settings settings{};  // On top of the command's.
  std::vector<Manifest> inventory{};
  Submission submission{};
  bool isAudit = false;  // Its object is not written, but found stored.
  int turns = 1;         // How many writes there are, in which `object` and `oldObject` replace each other in turn.
  std::vector<ExpectedFinding> findings{};
  std::optional<Owners> owners{};  // Fields that are empty or unset here are not compared.
};

// The cases of a file's `Test` documents. Throws InputError.
std::vector<TestCase> loadTestCases(const Source& source);

// The case's write, under its settings on top of `settings`. Throws InputError for a name that nothing has.
DryRun run(const TestCase& test, Settings settings, const std::vector<Policy>& policies);

// How the case fails. Empty if it passes.
std::vector<std::string> check(const TestCase& test, const Settings& settings, const std::vector<Policy>& policies);

}  // namespace ownerguard
