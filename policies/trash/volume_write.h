#pragma once

#include <string>

#include "base/json.h"
#include "policies/model/write.h"

namespace ownerguard {

// What becomes of somebody's write to a volume that is in the trash.
struct VolumeWrite {
  std::string warning{};
  Json patch{};  // A JSON Patch, or null.
};

// An old manifest or a sync sets the former reclaim policy again, and that alone would erase the disk. The patch undoes
// it.
VolumeWrite judgeVolumeWrite(const Write& write);

}  // namespace ownerguard
