#include "server/tools/trash/claim_manifest.h"

#include "policies/graph/protection.h"

namespace ownerguard {
namespace {

Json specFitting(Value volumeSpec) {
  Json spec{{"accessModes", jsonOf(volumeSpec["accessModes"])},
            {"resources", {{"requests", {{"storage", jsonOf(volumeSpec["capacity"]["storage"])}}}}},
            {"storageClassName", volumeSpec["storageClassName"].text()}};
  for (const char* const key : {"volumeMode", "volumeAttributesClassName"}) {
    if (volumeSpec[key].isSet()) {
      spec[key] = volumeSpec[key].text();
    }
  }
  return spec;
}

}  // namespace

Json claimFor(const TrashVolume& volume, const ClaimName& name) {
  const Value deleted = volume.lastRecord() != nullptr ? volume.lastRecord()->claim.root() : Value();
  Json metadata{{"namespace", name.ns}, {"name", name.name}};
  for (const char* const key : {"labels", "annotations"}) {
    metadata[key] = deleted["metadata"][key].isMap() ? jsonOf(deleted["metadata"][key]) : Json::object();
  }
  // With the first, Kubernetes would call the claim Lost instead of binding it.
  for (const char* const key : {"pv.kubernetes.io/bind-completed", "pv.kubernetes.io/bound-by-controller",
                                "volume.kubernetes.io/selected-node"}) {
    metadata["annotations"].erase(key);
  }
  metadata["annotations"].erase(kRestoredFromAnnotation);
  // That was consent to the delete which is being undone. It would also overrule the Namespace's protection.
  if (isReleased(deleted)) {
    metadata["labels"].erase(kProtectLabel);
  }
  Json spec = deleted["spec"].isMap() ? jsonOf(deleted["spec"]) : specFitting(volume.object()["spec"]);
  spec["volumeName"] = volume.name();
  return {{"apiVersion", "v1"}, {"kind", kClaimKind.kind}, {"metadata", metadata}, {"spec", spec}};
}

}  // namespace ownerguard
