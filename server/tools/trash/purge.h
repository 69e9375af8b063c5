#pragma once

#include <string>

#include "server/input/live_cluster.h"

namespace ownerguard {

// Has Kubernetes erase a volume that is in the trash. Throws InputError, also for one that a claim asks for.
void purgeVolume(LiveCluster& cluster, const std::string& name);

}  // namespace ownerguard
