#pragma once

#include <optional>

#include "server/report/pruned.h"
#include "server/tools/check/dry_run.h"

namespace ownerguard {

// A GitOps tool gives manifests their namespace. So where the base names none, and the default one lacks the object, it
// is put into each namespace that has it, and so is its counterpart among the new manifests. Returns a note on that.
std::optional<Unchecked> placeWhereStored(std::vector<Manifest>& base, std::vector<Manifest>& changed,
                                          const std::vector<Manifest>& dumped, Lookup* cluster,
                                          const std::string& defaultNamespace);

// Whether its tool leaves the object in the cluster when it is taken out of the manifests.
bool isKeptOnPrune(const Rulebook& rulebook, const Manifest& manifest, Inventory& inventory);

// Judges the DELETE of what the manifest describes. From then on the inventory takes the object to be on its way out,
// so that a claim goes with the last of its owners.
std::pair<DryRun, Pruned> prune(const Rulebook& rulebook, const Manifest& manifest, const User& user,
                                Inventory& inventory);

}  // namespace ownerguard
