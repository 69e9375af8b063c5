#pragma once

#include <string>
#include <vector>

#include "policies/model/lookup.h"

namespace ownerguard {

// A claim whose only owner is a Pod or another claim is scratch space, or was scaled away.
bool isScratchClaim(const StoredObject& object);
// The name of a claim's volume. Empty for one that was never bound, and so holds no data.
inline std::string volumeOf(Value claim) { return claim["spec"]["volumeName"].string(); }
inline bool isBound(Value claim) { return !volumeOf(claim).empty() || claim["status"]["phase"].text() == "Bound"; }
inline bool awaitsVolume(Value claim) {
  return volumeOf(claim).empty() && claim["status"]["phase"].text() == "Pending";
}
// A claim can name any volume, as a copy of a bound one does. It is the volume that says whose it is. What a manifest
// leaves out is taken to agree.
bool isAnotherClaims(Value volume, const StoredObject& claim, Value claimContent);
std::string reclaimPolicyOf(Value volume);
inline bool isRetained(Value volume) { return reclaimPolicyOf(volume) == "Retain"; }
double bytesIn(Value quantity);
// What a claim has or else asks for, in bytes.
double sizeOf(Value claim);
// Such as 1.5Gi.
std::string describeSize(double bytes);

// The claims, Secrets and ConfigMaps that a Pod needs, by kind and name. One that has finished or is going needs none.
std::vector<std::pair<std::string, std::string>> usedBy(Value pod);

}  // namespace ownerguard
