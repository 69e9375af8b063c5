#pragma once

#include <optional>
#include <string>

#include "policies/model/evidence.h"
#include "policies/trash/record.h"

namespace ownerguard {

inline const std::string kTrashedLabel = "ownerguard.dev/trashed";
inline const std::string kTrashRecordAnnotation = "ownerguard.dev/trash-record";
// Opens the gate. It holds the UID of the claim that has gone, and so means nothing once another is bound.
inline const std::string kLetGoAnnotation = "ownerguard.dev/let-go";

// A PersistentVolume, as the trash sees it and changes it. It refers to the object.
class TrashVolume {
 public:
  enum class Standing {
    outside,  // Kubernetes would not erase it, or is about to.
    exposed,  // Kubernetes would erase it once its claim has gone. If that has, it is waiting at the gate.
    inside,
    stranded,  // It has the label, but never expires: someone has begun to restore it, or its record is bad.
  };

  explicit TrashVolume(Value object);

  Value object() const { return object_; }
  std::string name() const { return object_["metadata"]["name"].string(); }
  Value claimRef() const { return object_["spec"]["claimRef"]; }
  std::string_view phase() const { return object_["status"]["phase"].text(); }
  bool isLabelled() const { return object_["metadata"]["labels"][kTrashedLabel].isSet(); }
  bool isTerminating() const { return object_["metadata"]["deletionTimestamp"].isSet(); }
  // Then no gate stands between a reclaim policy and the disk.
  bool isPastTheGate() const { return phase() == "Released" || phase() == "Failed"; }
  bool isLetGo() const;
  double bytes() const;

  Standing standing() const { return standing_; }
  // Why it is stranded.
  const std::string& problem() const { return problem_; }
  // Null unless it has a record, and that is about the claim which it names now.
  const TrashRecord* record() const { return fits_ ? lastRecord() : nullptr; }
  // Also one that a restore has left behind.
  const TrashRecord* lastRecord() const { return record_ ? &*record_ : nullptr; }

  // Whether the claim is the one that it names, and has not been bound to another volume.
  bool belongsTo(Value claim) const;
  // The claim of the name that it gives, whichever UID that has. Whole.
  ObjectAnswer findClaim(Evidence& evidence) const;

  // These return merge patches, which apply only to this version.

  // Stores the record, and changes nothing else.
  Json note(TrashRecord record) const;
  // Puts it into the trash. Without `retains`, it is the gate that goes on holding it.
  Json keep(TrashRecord record, bool retains) const;
  // Has Kubernetes erase it.
  Json letGo() const;
  // Makes it what it was before. Only for a volume that is bound to a live claim.
  Json takeOut() const;
  Json unchanged() const;

 private:
  Standing findStanding();
  bool isAboutItsClaim(const TrashRecord& record) const;

  Value object_;
  std::optional<TrashRecord> record_;
  bool fits_ = false;
  std::string problem_;
  Standing standing_;
};

}  // namespace ownerguard
