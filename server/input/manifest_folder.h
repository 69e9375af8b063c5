#pragma once

#include <string>
#include <vector>

#include "server/input/manifest.h"
#include "server/input/subject.h"

namespace ownerguard {

// Visits the objects in a file, in standard input for `-`, or in a folder. There it skips what a GitOps repository
// holds beside manifests, and says so in `skipped`. Returns false if it has read no YAML or JSON, not even an empty
// list. Throws InputError with file, line and cause.
bool readManifests(const std::string& path, const ManifestVisitor& visit, std::vector<Unchecked>& skipped);

}  // namespace ownerguard
