#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <iostream>

#include "base/files.h"
#include "base/input_error.h"
#include "base/text.h"
#include "base/time.h"
#include "server/config/configuration.h"
#include "server/input/live_cluster.h"
#include "server/input/manifest_folder.h"
#include "server/report/report.h"
#include "server/serve/policy_warnings.h"

// What several commands do alike. `cluster` is null where a command reads none.
namespace ownerguard {

inline void printWarning(const std::string& warning) {
  std::cerr << "ownerguard: warning: " << printable(warning, 4096) << '\n';
}

inline void printPolicyWarnings(const Rulebook& rulebook, LiveCluster* cluster = nullptr) {
  for (const std::string& warning :
       cluster != nullptr ? policyWarnings(rulebook, cluster->shared(), cluster->window()) : policyWarnings(rulebook)) {
    printWarning(warning);
  }
}

// Connects to a cluster. Where that fails, a mistake in the files is reported first, as it can be mended without one.
template <typename Connect>
auto connectOrBlameFiles(const SettingsFlags& settings, const Configuration& configuration, Connect connect) {
  try {
    return connect();
  } catch (const InputError&) {
    makeRulebook(settings, configuration);
    throw;
  }
}

// What a command judges by: the files and, where it is live, the cluster's policy objects. It prints their warnings.
struct Setup {
  // Throws InputError.
  Setup(const SettingsFlags& settings, const ClusterFlags& flags, bool isLive);

  Configuration configuration;
  std::unique_ptr<LiveCluster> cluster;
  std::shared_ptr<const Rulebook> rulebook;
};

// KUBECONFIG alone does not ask for a cluster: a result in CI must not depend on what the shell points at.
inline bool isAskedFor(const ClusterFlags& flags, bool live) {
  return live || !flags.kubeconfig.empty() || !flags.context.empty();
}

inline std::string namespaceFor(const ClusterFlags& flags, const LiveCluster* cluster) {
  return !flags.ns.empty() ? flags.ns : cluster != nullptr ? cluster->defaultNamespace() : "default";
}

// What it skips in a folder is added to `unchecked`, or else printed.
inline void readDump(const std::string& path, const ManifestVisitor& visit,
                     std::vector<Unchecked>* unchecked = nullptr) {
  std::vector<Unchecked> skipped;
  const bool hasDocuments = readManifests(path, visit, skipped);
  if (unchecked != nullptr && hasDocuments) {
    unchecked->insert(unchecked->end(), skipped.begin(), skipped.end());
  } else {
    printUnchecked(std::cerr, skipped);
  }
  // Most likely the command that was to make the dump failed.
  if (!hasDocuments) {
    throw InputError((path == "-" ? "<stdin>" : path) + ":1: the dump is empty");
  }
}

// An empty path asks for none.
inline void writeReport(const std::string& flag, const std::string& path, std::string_view text) {
  try {
    if (!path.empty()) {
      writeFile(path, text);
    }
  } catch (const std::system_error& error) {
    throw InputError(flag + ": " + error.what());
  }
}

// A result that an outage has left incomplete is no success.
inline int exitCodeAfter(const LiveCluster* cluster, int code) {
  if (code != 0 || cluster == nullptr || !cluster->hasMetOutage()) {
    return code;
  }
  std::cerr << "ownerguard: the result is incomplete, as the API server was busy or failed; run it again\n";
  return 2;
}

// A sweep's progress on standard error: one line that is rewritten on a terminal, and a line now and then elsewhere.
class Progress {
 public:
  void operator()(std::size_t done, std::size_t total, std::size_t objects) {
    const bool finished = done == total;
    if (finished || Clock::now() >= next_) {
      next_ = Clock::now() + std::chrono::milliseconds(terminal_ ? 100 : 5000);
      std::cerr << fmt::format("{}Listed {} of {} kinds, {} objects{}", terminal_ ? "\r" : "", done, total, objects,
                               terminal_ && !finished ? "" : "\n");
    }
  }

 private:
  bool terminal_ = isatty(STDERR_FILENO) != 0;
  Instant next_ = Clock::now() + std::chrono::milliseconds(terminal_ ? 0 : 5000);
};

}  // namespace ownerguard
