#pragma once

#include "server/tools/run/journal.h"
#include "server/tools/run/plan.h"
#include "server/tools/run/supervisor.h"

namespace ownerguard {

// Whose control plane a command's tests use.
enum class Stage { attached, envtest, started };

struct RunResult {
  int commandCode = 0;
  Journal journal{};
};

// Runs the command under guard, and leaves nothing behind. Throws Interrupted and std::runtime_error.
RunResult runUnderGuard(Supervisor& supervisor, Stage stage, const RunPlan& plan, std::vector<std::string> command);

}  // namespace ownerguard
