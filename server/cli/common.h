#pragma once

#include <iostream>

#include "base/text.h"
#include "server/offline/policy_warnings.h"
#include "server/offline/live_cluster.h"

// What several commands do alike. `cluster` is null where a command reads none.
namespace ownerguard {

inline void printPolicyWarnings(const Rulebook& rulebook, LiveCluster* cluster = nullptr) {
  for (const std::string& warning :
       cluster != nullptr ? policyWarnings(rulebook, cluster->shared(), cluster->window()) : policyWarnings(rulebook)) {
    std::cerr << "ownerguard: warning: " << printable(warning, 4096) << '\n';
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

}  // namespace ownerguard
