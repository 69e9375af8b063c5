#pragma once

#include <functional>
#include <string>
#include <vector>

#include "server/offline/live_cluster.h"

namespace ownerguard {

// Every stored object of a cluster, or of one namespace.
struct Sweep {
  std::string ns{};  // Empty for the whole cluster.
  std::function<bool(const ApiResource&)> needsWholeObjects{};
  std::function<void(std::size_t done, std::size_t total, std::size_t objects)> progress{};

  // Kinds that cannot be listed are added to `unchecked`. Throws InputError if that is all of them.
  void run(LiveCluster& cluster, std::vector<ApiResource> resources, const ManifestVisitor& visit,
           std::vector<Unchecked>& unchecked) const;
};

}  // namespace ownerguard
