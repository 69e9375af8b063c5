#pragma once

#include <string>

#include "policies/trash/volume.h"
#include "server/tools/trash/selection.h"

namespace ownerguard {

// On a claim that has been restored: its volume's name. By it, a restore that is run again knows that it is done.
inline const std::string kRestoredFromAnnotation = "ownerguard.dev/restored-from";

// The claim that brings the volume back: the one that was deleted, with no owner; or else one that fits the volume.
Json claimFor(const TrashVolume& volume, const ClaimName& name);

}  // namespace ownerguard
