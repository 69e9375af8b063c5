#pragma once

#include <ostream>
#include <set>
#include <string>

#include "server/tools/trash/selection.h"

namespace ownerguard {

// Gives one volume to a claim again. Each step reads both afresh, so it can go on from wherever an earlier run stopped.
// The volume keeps a claimRef throughout, and gets its reclaim policy back only once the claim is bound to it.
// Every function throws InputError.
class Restoration {
 public:
  Restoration(LiveCluster& cluster, std::string volume, ClaimName claim, std::ostream& out)
      : cluster_(cluster),
        volumes_(volumeClientOf(cluster)),
        volume_(std::move(volume)),
        claim_(std::move(claim)),
        out_(out) {}

  // Changes nothing. Returns what `run` would have to delete, or "".
  std::string check();
  void run(bool mayReplace);

 private:
  using Object = std::shared_ptr<const StoredObject>;

  // Returns what it is waiting for, or "" once it is done.
  std::string step(bool mayReplace);
  std::string bind(const TrashVolume& volume, const StoredObject& claim);
  void reserve(const TrashVolume& volume, const Object& namesake);
  void replace(const StoredObject& namesake);
  void keepVolumeOf(const StoredObject& namesake);
  void makeNamespace();
  Object readVolume();
  bool asksForIt(const Object& claim) const;
  std::vector<std::string> podsThatMountIt();
  std::string collection(const char* resource) const;
  // A conflict is no failure, as the next step looks again. Returns whether it was stored.
  static bool require(const ApiResponse& response, const std::string& what);

  LiveCluster& cluster_;
  VolumeClient volumes_;
  std::string volume_;
  ClaimName claim_;
  std::ostream& out_;
  std::string firstNamesake_;       // Its UID.
  std::set<std::string> replaced_;  // Likewise.
  Instant undecidedSince_{};
};

// Of several volumes that a claim has had, it drops those that an earlier run has shown not to be meant.
// Returns whether that run has finished, and left nothing to restore.
bool resumeRestoring(LiveCluster& cluster, Selection& selection, const ClaimName& destination);

}  // namespace ownerguard
