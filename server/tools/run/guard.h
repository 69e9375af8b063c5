#pragma once

#include <filesystem>
#include <functional>

#include "server/kube/access.h"
#include "server/tools/run/journal.h"
#include "server/tools/run/plan.h"

namespace ownerguard {

// A run starts this program again as each guard, by a link in its directory. The link's name says which kind.
inline constexpr const char* kGuardLink = "ownerguard-guard";
inline constexpr const char* kEnvtestLink = "kube-apiserver";

// The file by which a guard that was started by kGuardLink says that it is in force.
inline constexpr const char* kInForceFile = "in-force";

// Calls `work`, and then writes this process's journal, with the error that it threw if any. Returns an exit code.
int keepJournal(const std::filesystem::path& directory, const std::function<void(const RunPlan&, Journal&)>& work);

// Judges every write to the API server until SIGTERM or SIGINT comes. Throws std::runtime_error.
void guard(const RunPlan& plan, const ClusterAccess& access, Journal& journal, std::function<void()> onInForce);

// What runs by kGuardLink: a guard for the control plane in KUBECONFIG.
int guardKubeconfig(const std::filesystem::path& directory);

}  // namespace ownerguard
