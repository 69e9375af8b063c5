#pragma once

#include <string>
#include <vector>

namespace ownerguard {

struct TestOutcome {
  std::string name;
  std::string file;  // With no line, only the name of a group.
  int line;
  std::vector<std::string> failures;
};

std::string junitOf(const std::vector<TestOutcome>& outcomes);

}  // namespace ownerguard
