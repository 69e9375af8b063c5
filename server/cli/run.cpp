#include <fmt/format.h>

#include <algorithm>

#include "base/environment.h"
#include "server/cli/commands.h"
#include "server/cli/common.h"
#include "server/registration/self_registration.h"
#include "server/tools/run/envtest.h"
#include "server/tools/run/guard.h"
#include "server/tools/run/run_report.h"

namespace ownerguard {
namespace {

namespace fs = std::filesystem;

RunPlan planRun(const RunFlags& flags, const SettingsFlags& settings) {
  if (flags.command.empty()) {
    throw InputError("run: give the command after --, as in `ownerguard run --envtest -- go test ./...`");
  }
  std::vector<std::string> paths = settings.policies;
  paths.push_back(settings.config);
  for (const std::string& path : paths) {
    if (std::error_code ignored; path == "-" || fs::is_other(path, ignored)) {
      throw InputError(printable(path, 4096) +
                       ": each guard reads the settings and policies, so they cannot come from a pipe");
    }
  }
  RunPlan plan{.settings = fitForTests(settings),
               .workingDirectory = fs::current_path(),
               .apiServer = environment("TEST_ASSET_KUBE_APISERVER")};
  printPolicyWarnings(*makeRulebook(plan.settings, readConfiguration(plan.settings)));
  if (!flags.injected.empty()) {
    plan.injection = std::ranges::count(flags.injected, "*") > 0 ? std::vector<std::string>() : flags.injected;
  }
  if (!flags.envtest && !flags.start) {
    // Never ~/.kube/config: that may well be a tunnel to production.
    if (environment("KUBECONFIG").empty()) {
      throw InputError("run: give --envtest or --start, or name a test control plane in KUBECONFIG");
    }
    requireTestControlPlane(loadAccess({}), "run");
  }
  return plan;
}

void writeReports(const RunFlags& flags, std::string_view json, std::string_view junit) {
  writeReport("--report", flags.report, json);
  writeReport("--junit", flags.junit, junit);
}

int conclude(const RunFlags& flags, Stage stage, const RunResult& result) {
  const auto& [commandCode, journal] = result;
  const std::string doubt = whyInconclusive(journal, stage);
  std::vector<std::string> failures;
  if (commandCode != 0) {
    failures.push_back(fmt::format("the command ended with exit code {}", commandCode));
  }
  if (!doubt.empty()) {
    failures.push_back(doubt);
  }
  // envtest tries again where an API server does not start.
  if (!failures.empty()) {
    failures.insert(failures.end(), journal.errors.begin(), journal.errors.end());
  }
  printRun(std::cerr, journal);
  for (const std::string& kind : flags.injected) {
    if (kind != "*" && !journal.injectedKinds.contains(kind)) {
      std::cerr << "ownerguard: warning: --inject-conflicts: no status of kind " << inQuotes(kind) << " was written\n";
    }
  }
  for (const std::string& failure : failures) {
    std::cerr << "ownerguard: " << failure << '\n';
  }
  writeReports(flags, journal.json(), junitOf(outcomesOf(journal, failures)));
  if (commandCode != 0) {
    return commandCode;
  }
  return journal.record.faults() > 0 ? 1 : doubt.empty() ? 0 : 2;
}

}  // namespace

int runCommand(const RunFlags& flags, const SettingsFlags& settings) {
  // A bad path shows now, and an old report is never taken for this one.
  writeReports(flags, "", "");
  const RunPlan plan = planRun(flags, settings);
  const Stage stage = flags.envtest ? Stage::envtest : flags.start ? Stage::started : Stage::attached;
  return Supervisor::run([&](Supervisor& supervisor) {
    try {
      return conclude(flags, stage, runUnderGuard(supervisor, stage, plan, flags.command));
    } catch (const Interrupted& interrupted) {
      return interrupted.exitCode;
    }
  });
}

std::optional<int> serveRun(const std::vector<std::string>& arguments) {
  const fs::path link = arguments.empty() ? "" : arguments.front();
  if (link.filename() == kGuardLink) {
    return guardKubeconfig(link.parent_path());
  }
  if (link.filename() == kEnvtestLink) {
    return standInForApiServer(link.parent_path(), arguments);
  }
  return {};
}

}  // namespace ownerguard
