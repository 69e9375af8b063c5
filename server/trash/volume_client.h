#pragma once

#include <functional>
#include <string>

#include "policies/trash/volume.h"
#include "server/kube/api.h"

namespace ownerguard {

// Reads and changes PersistentVolumes, for the server and for the commands.
class VolumeClient {
 public:
  VolumeClient(Api& api, Clock::duration timeout) : api_(api), timeout_(timeout) {}

  // A page at a time, so that memory does not grow with the trash. It ends where `visit` returns false.
  // Returns why the list is incomplete, or "".
  std::string list(const Selector& selector, const std::function<bool(const TrashVolume&)>& visit);
  ApiResponse patch(const TrashVolume& volume, const Json& patch);
  ApiResponse send(ApiRequest request) { return api_.sendOne(std::move(request), Clock::now() + timeout_); }

 private:
  Api& api_;
  Clock::duration timeout_;
};

}  // namespace ownerguard
