#pragma once

#include <ostream>

#include "server/report/junit.h"
#include "server/tools/run/run.h"

namespace ownerguard {

// Why the run says nothing about the command's writes, or "".
std::string whyInconclusive(const Journal& journal, Stage stage);

// The findings by rule, and a line of totals.
void printRun(std::ostream& out, const Journal& journal);

// A case for each finding that fails the run, and one for the run itself with what else did.
std::vector<TestOutcome> outcomesOf(const Journal& journal, std::vector<std::string> failures);

}  // namespace ownerguard
