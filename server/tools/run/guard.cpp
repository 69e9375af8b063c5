#include "server/tools/run/guard.h"

#include <unistd.h>

#include <iostream>

#include "base/files.h"
#include "base/mutex.h"
#include "server/kube/client.h"
#include "server/registration/self_registration.h"
#include "server/serve/process.h"
#include "server/serve/server.h"
#include "server/tools/run/conflicts.h"

namespace ownerguard {
namespace {

constexpr std::string_view kApiServerUser = "system:apiserver";

bool isStatusWrite(const Write& write) {
  return write.operation == Operation::update && !write.dryRun &&
         (write.subresource == "status" || meetsTrigger(write, Trigger::statusChanged));
}

// Returns the conflict that the write is to meet in place of its verdict, if any.
std::optional<Verdict> witness(Phase phase, const Write& write, const Verdict& verdict, Journal& journal,
                               Conflicts& conflicts) {
  const bool isTheSuites = std::ranges::count(kubernetesControllers(), write.user.name) == 0;
  journal.writes += isTheSuites && (phase == Phase::validating || verdict.denied()) ? 1 : 0;
  for (const Finding& finding : verdict.findings) {
    if (finding.rule != kStatusStale.name) {
      journal.record.add({finding, Subject::of(write), Writer::of(write)});
    } else if (isTheSuites && !write.dryRun) {
      conflicts.noteStale(write, finding);
    }
  }
  journal.record.add(verdict.lookups);
  const bool isStored = isTheSuites && phase == Phase::validating && !verdict.denied() && isStatusWrite(write);
  const auto conflict = isStored ? conflicts.admit(write) : std::nullopt;
  return conflict ? std::optional(Verdict{{*conflict}}) : std::nullopt;
}

}  // namespace

int keepJournal(const std::filesystem::path& directory, const std::function<void(const RunPlan&, Journal&)>& work) {
  const StopSignals heldForLater;
  const std::filesystem::path path = Journal::pathOf(directory, getpid());
  writeFile(path, "");
  Journal journal;
  try {
    work(RunPlan::load(directory), journal);
  } catch (const std::exception& error) {
    std::cerr << "ownerguard: " << error.what() << '\n';
    journal.errors.insert(error.what());
  }
  writeFile(path, journal.json());
  return journal.errors.empty() ? 0 : 2;
}

void guard(const RunPlan& plan, const ClusterAccess& access, Journal& journal, std::function<void()> onInForce) {
  requireTestControlPlane(access, "run");
  std::filesystem::current_path(plan.workingDirectory);
  Mutex mutex;
  Conflicts conflicts(plan.injection, journal);
  const Address anyPort{"127.0.0.1", 0};
  ServePlan serving{.listen = anyPort,
                    .metricsListen = anyPort,
                    .access = access,
                    .certificateHosts = {anyPort.host},
                    .selfRegister = true,
                    .seesEveryWrite = true};
  serving.observer = [&](Phase phase, const Write& write, const Verdict& verdict) {
    const Lock lock(mutex);
    return write.user.name == kApiServerUser ? std::nullopt : witness(phase, write, verdict, journal, conflicts);
  };
  serving.onInForce = [&] {
    if (const Lock lock(mutex); std::exchange(journal.controlPlanes, 1) == 0) {
      onInForce();
    }
  };
  runServer(std::move(serving), plan.settings, readConfiguration(plan.settings));
  Client client(access);
  conflicts.settle(client);
}

int guardKubeconfig(const std::filesystem::path& directory) {
  return keepJournal(directory, [&](const RunPlan& plan, Journal& journal) {
    guard(plan, loadAccess({}), journal, [&] { writeFile(directory / kInForceFile, ""); });
  });
}

}  // namespace ownerguard
