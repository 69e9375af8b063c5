#include "policies/trash/volume_write.h"

#include <fmt/format.h>

#include "base/text.h"
#include "policies/model/volumes.h"
#include "policies/trash/volume.h"

namespace ownerguard {
namespace {

// Whole maps, as an operation on a key fails where its map is missing.
Json puttingBack(const Write& write, const std::string& map, const std::string& key) {
  const Value sent = write.object["metadata"][map];
  Json merged = sent.isMap() ? jsonOf(sent) : Json::object();
  if (const Value stored = write.oldObject["metadata"][map][key]; stored.isSet()) {
    merged[key] = stored.text();
  }
  return {{"op", "add"}, {"path", "/metadata/" + map}, {"value", merged}};
}

}  // namespace

VolumeWrite judgeVolumeWrite(const Write& write) {
  const TrashVolume before(write.oldObject);
  const TrashVolume after(write.object);
  if (!before.isLabelled() || !isRetained(write.oldObject) || !before.isPastTheGate()) {
    return {};
  }
  const auto warning = [&](const char* problem) {
    return fmt::format("ownerguard trash: {0}. Use `ownerguard trash restore pv/{1}`, or `purge` to erase it", problem,
                       printable(write.name, 253));
  };
  if (write.operation == Operation::remove) {
    return {
        "ownerguard trash: this volume is in the trash. Kubernetes will forget it, and leave its disk for you to "
        "erase"};
  }
  if (!isRetained(write.object) && !after.isLetGo()) {
    const Json retain{{"op", "add"}, {"path", "/spec/persistentVolumeReclaimPolicy"}, {"value", "Retain"}};
    return {warning("this volume stays Retain, as Kubernetes would erase its disk at once"),
            Json::array({retain, puttingBack(write, "labels", kTrashedLabel),
                         puttingBack(write, "annotations", kTrashRecordAnnotation)})};
  }
  if (before.claimRef().isSet() && !after.claimRef().isSet()) {
    return {warning("with no claimRef, Kubernetes offers this disk to any claim in the cluster")};
  }
  return {};
}

}  // namespace ownerguard
