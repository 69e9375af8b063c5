#include "policies/trash/volume.h"

#include <algorithm>

#include "base/input_error.h"
#include "policies/model/volumes.h"

namespace ownerguard {
namespace {

// While a volume has it, Kubernetes removes all of a claimRef that leads nowhere, which offers the disk to anyone.
constexpr const char* kBoundByController = "pv.kubernetes.io/bound-by-controller";

std::size_t roomForRecord(Value volume) {
  std::size_t room = TrashRecord::kMaxBytes;
  volume["metadata"]["annotations"].forEachMember([&](std::string_view key, Value value) {
    room -= key == kTrashRecordAnnotation ? 0 : std::min(room, key.size() + value.text().size());
  });
  return room;
}

}  // namespace

TrashVolume::TrashVolume(Value object) : object_(object), standing_(findStanding()) {}

TrashVolume::Standing TrashVolume::findStanding() {
  try {
    const Value text = object_["metadata"]["annotations"][kTrashRecordAnnotation];
    record_ = text.isSet() ? std::optional(TrashRecord::parse(text.text())) : std::nullopt;
    problem_ = record_ ? "" : "it has no annotation " + kTrashRecordAnnotation;
  } catch (const InputError& error) {
    problem_ = "its annotation " + kTrashRecordAnnotation + " cannot be read: " + error.what();
  }
  fits_ = record_ && record_->volumeUid == object_["metadata"]["uid"].text() && isAboutItsClaim(*record_);
  const bool isSafe = isRetained(object_) || claimRef()["uid"].text().empty();
  Standing standing = fits_ ? Standing::inside : Standing::stranded;
  if (isSafe ? !isLabelled() : isPastTheGate() || isLetGo()) {
    standing = Standing::outside;
  } else if (!isSafe && (!isLabelled() || (record_ && !fits_))) {
    standing = Standing::exposed;
  }
  if (standing != Standing::stranded) {
    problem_.clear();
  } else if (record_) {
    problem_ =
        isAboutItsClaim(*record_) ? "its record was copied from another object" : "someone has begun to restore it";
  }
  return standing;
}

bool TrashVolume::isAboutItsClaim(const TrashRecord& record) const {
  return std::ranges::all_of(std::array{"namespace", "name", "uid"},
                             [&](const char* key) { return claimRef()[key] == record.claim.root()["metadata"][key]; });
}

bool TrashVolume::isLetGo() const {
  const Value mark = object_["metadata"]["annotations"][kLetGoAnnotation];
  return mark.isSet() && mark == claimRef()["uid"];
}

double TrashVolume::bytes() const { return bytesIn(object_["spec"]["capacity"]["storage"]); }

bool TrashVolume::belongsTo(Value claim) const {
  return claim.isSet() && claim["metadata"]["uid"] == claimRef()["uid"] &&
         (volumeOf(claim).empty() || volumeOf(claim) == name());
}

ObjectAnswer TrashVolume::findClaim(Evidence& evidence) const {
  const std::string claim = claimRef()["name"].string();
  return claim.empty() ? ObjectAnswer{Presence::absent}
                       : evidence.findNamed(kClaimKind, claimRef()["namespace"].string(), claim, true);
}

Json TrashVolume::unchanged() const {
  return {{"metadata", {{"resourceVersion", object_["metadata"]["resourceVersion"].text()}}}};
}

Json TrashVolume::note(TrashRecord record) const {
  record.volumeUid = object_["metadata"]["uid"].string();
  record.reclaimPolicy = record_ && isRetained(object_) ? record_->reclaimPolicy : reclaimPolicyOf(object_);
  record.wasBoundByController =
      object_["metadata"]["annotations"][kBoundByController].isSet() || (record_ && record_->wasBoundByController);
  Json patch = unchanged();
  patch["metadata"]["annotations"][kTrashRecordAnnotation] = record.text(roomForRecord(object_));
  return patch;
}

Json TrashVolume::keep(TrashRecord record, bool retains) const {
  Json patch = note(std::move(record));
  patch["metadata"]["labels"][kTrashedLabel] = "true";
  patch["metadata"]["annotations"][kBoundByController] = nullptr;
  // As soon as a volume that is being deleted is Retain and released, the object goes, and the record with it.
  if (retains && !isTerminating()) {
    patch["spec"]["persistentVolumeReclaimPolicy"] = "Retain";
  }
  return patch;
}

Json TrashVolume::takeOut() const {
  Json patch = unchanged();
  patch["metadata"]["labels"][kTrashedLabel] = nullptr;
  patch["metadata"]["annotations"] = {{kTrashRecordAnnotation, nullptr}, {kLetGoAnnotation, nullptr}};
  if (record_) {
    patch["spec"]["persistentVolumeReclaimPolicy"] = record_->reclaimPolicy;
  }
  if (record_ && record_->wasBoundByController) {
    patch["metadata"]["annotations"][kBoundByController] = "yes";
  }
  return patch;
}

Json TrashVolume::letGo() const {
  Json patch = unchanged();
  std::string uid = claimRef()["uid"].string();
  // Kubernetes erases only what names a claim that has gone, and by its UID.
  if (uid.empty()) {
    uid = object_["metadata"]["uid"].string();
    patch["spec"]["claimRef"] = {{"namespace", record_ ? record_->claimNamespace() : "default"},
                                 {"name", record_ ? record_->claimName() : name()},
                                 {"uid", uid}};
  }
  patch["metadata"]["labels"][kTrashedLabel] = nullptr;
  patch["metadata"]["annotations"] = {{kTrashRecordAnnotation, nullptr}, {kLetGoAnnotation, uid}};
  if (isRetained(object_)) {
    patch["spec"]["persistentVolumeReclaimPolicy"] = record_ ? record_->reclaimPolicy : "Delete";
  }
  return patch;
}

}  // namespace ownerguard
