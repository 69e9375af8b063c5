#include "server/webhook/trash_handler.h"

#include "policies/model/volumes.h"
#include "policies/trash/volume_write.h"
#include "server/webhook/review.h"

namespace ownerguard {

std::string answerTrashReview(const PaddedText& body, Instant arrived, std::string_view timeout, Cluster& cluster,
                              TrashKeeper& keeper) {
  const Review review = readReview(body.view());
  const Write write = review.write.value_or(Write());
  Json response{{"uid", review.uid}, {"allowed", true}};
  if (write.isVolumeClaim() && write.operation == Operation::remove && !write.dryRun &&
      !volumeOf(write.oldObject).empty()) {
    ClusterLookup lookup(cluster, {arrived, arrived + lookupBudget(timeout)});
    keeper.hearDelete(write, lookup);
  } else if (write.kind == kVolumeKind && write.subresource == "status" && !write.dryRun) {
    keeper.hearRefusal(TrashVolume(write.oldObject));
  } else if (write.kind == kVolumeKind && write.subresource.empty()) {
    const auto [warning, patch] = judgeVolumeWrite(write);
    if (!warning.empty()) {
      response["warnings"] = Json::array({warning});
    }
    if (!patch.is_null()) {
      response.update({{"patchType", "JSONPatch"}, {"patch", encodeBase64(textOf(patch))}});
    }
  }
  return textOf({{"apiVersion", "admission.k8s.io/v1"}, {"kind", "AdmissionReview"}, {"response", response}});
}

}  // namespace ownerguard
