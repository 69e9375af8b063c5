#pragma once

#include <string>
#include <vector>

#include "policies/engine/rulebook.h"
#include "server/lookup/cluster_lookup.h"

namespace ownerguard {

// What in the settings and users' policies can never take effect, each with its file and line. Without a cluster, only
// Kubernetes' common kinds are known.
std::vector<std::string> policyWarnings(const Rulebook& rulebook);
std::vector<std::string> policyWarnings(const Rulebook& rulebook, Cluster& cluster, const Window& window);

}  // namespace ownerguard
