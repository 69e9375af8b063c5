#include "server/trash/volume_client.h"

namespace ownerguard {

std::string VolumeClient::list(const Selector& selector, const std::function<bool(const TrashVolume&)>& visit) {
  PagedList pages({"/api/v1/persistentvolumes?labelSelector=" + urlEncode(selector.text()) + '&'});
  while (!pages.isDone()) {
    pages.take(send(pages.next()), [&](Value volume) { return visit(TrashVolume(volume)); });
  }
  return pages.failure();
}

ApiResponse VolumeClient::patch(const TrashVolume& volume, const Json& patch) {
  return send(
      {"/api/v1/persistentvolumes/" + urlEncode(volume.name()) + "?fieldManager=ownerguard", textOf(patch), "PATCH"});
}

}  // namespace ownerguard
