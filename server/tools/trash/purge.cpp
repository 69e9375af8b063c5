#include "server/tools/trash/purge.h"

#include "base/input_error.h"
#include "policies/model/volumes.h"
#include "server/tools/trash/listing.h"

namespace ownerguard {

void purgeVolume(LiveCluster& cluster, const std::string& name) {
  constexpr int kAttempts = 10;
  ApiResponse response;
  for (int attempt = 0; attempt < kAttempts && (attempt == 0 || response.status == 409); ++attempt) {
    const auto stored = readNow(cluster, kVolumeKind, "", name);
    const TrashVolume volume(stored ? stored->content.root() : Value());
    if (!stored || (volume.isLetGo() && !isRetained(volume.object()))) {
      return;
    }
    if (volume.standing() == TrashVolume::Standing::outside) {
      throw InputError("it is no longer in the trash");
    }
    const std::string named = volume.claimRef()["name"].string();
    const auto own =
        named.empty() ? nullptr : readNow(cluster, kClaimKind, volume.claimRef()["namespace"].string(), named);
    if (const auto claim = own && volume.belongsTo(own->content.root()) ? own : readClaimWanting(cluster, volume)) {
      throw InputError("the claim " + inQuotes(claim->self.name) +
                       " asks for it, and a Pod may be using the disk. Delete that claim first");
    }
    response = volumeClientOf(cluster).patch(volume, volume.letGo());
  }
  if (!response.ok()) {
    throw InputError(response.failure);
  }
}

}  // namespace ownerguard
