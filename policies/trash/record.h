#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/json.h"

namespace ownerguard {

// What is known of a claim's end. It is stored on the volume, as JSON in format 1. Times are in Unix seconds.
struct TrashRecord {
  // Kubernetes allows 256 KiB of annotations, and others may want to add some.
  static constexpr std::size_t kMaxBytes = 192UL << 10U;

  std::string volumeUid{};
  std::string reclaimPolicy = "Delete";  // The volume's former one.
  bool wasBoundByController = false;
  // Its name, namespace and UID. Where it was seen, also its labels, annotations, owners and spec.
  Document claim{};
  Document home{};  // The UID and the keep-for annotation of its Namespace.
  bool isDeleteSeen = false;
  std::int64_t deletedAt = 0;
  std::string deletedBy{};
  std::string deletedWith{};                // The object whose DELETE took the claim.
  std::optional<std::int64_t> expiresAt{};  // Unset until the claim has gone, and while another wants the volume.
  std::string wantedBy{};                   // That other claim.
  std::string replacedBy{};                 // The volume that `trash restore --replace` has put in its place.

  static TrashRecord ofDelete(Value deletedClaim, Value itsNamespace, std::string user, std::int64_t time);
  // For a volume whose claim has gone unseen.
  static TrashRecord ofUnseen(Value volume, std::int64_t time);
  // Throws InputError, naming the field.
  static TrashRecord parse(std::string_view text);

  std::string claimNamespace() const { return claim.root()["metadata"]["namespace"].string(); }
  std::string claimName() const { return claim.root()["metadata"]["name"].string(); }
  std::string claimUid() const { return claim.root()["metadata"]["uid"].string(); }
  bool knowsLabels() const { return claim.root()["metadata"]["labels"].isSet(); }
  // Where it knows none, it takes those of a claim that was made in this one's place.
  void borrowLabels(Value namesake);

  // To fit into `room` bytes, it leaves out the claim's longest annotations, and at worst all but its name.
  std::string text(std::size_t room) const;
};

}  // namespace ownerguard
