#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "server/input/live_cluster.h"
#include "server/trash/volume_client.h"

namespace ownerguard {

// One volume that is in the trash, or that only the gate is holding.
struct Trashed {
  std::string name{};
  // Its claim, as it was deleted.
  std::string ns{};
  std::string claim{};
  // What it names now, which a restore that has begun has changed.
  std::string namedNs{};
  std::string namedClaim{};
  std::string size{};
  double bytes = 0;
  std::optional<std::int64_t> deletedAt{};
  std::string deletedBy{};
  std::string deletedWith{};
  std::optional<std::int64_t> expiresAt{};
  std::string remark{};  // Why it has no expiry.
  std::string replacedBy{};
  bool isReserved = false;
  bool isBound = false;  // To a live claim: the last step of a restore is missing, or `--replace` has yet to delete it.

  bool isBeingRestored() const { return isReserved || (isBound && replacedBy.empty()); }
};

// By namespace, claim and time. An empty namespace means all. Throws InputError where it cannot read them all.
std::vector<Trashed> listTrash(LiveCluster& cluster, const std::string& ns);

// Both leave out what is bound.
void printTrash(std::ostream& out, const std::vector<Trashed>& volumes);
void printTrashJson(std::ostream& out, const std::vector<Trashed>& volumes);

// Both read afresh, and throw InputError where there is no answer. The content is whole.
std::shared_ptr<const StoredObject> readNow(LiveCluster& cluster, const GroupKind& kind, const std::string& ns,
                                            const std::string& name);
std::shared_ptr<const StoredObject> readClaimWanting(LiveCluster& cluster, const TrashVolume& volume);

VolumeClient volumeClientOf(LiveCluster& cluster);

}  // namespace ownerguard
