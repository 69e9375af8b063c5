#pragma once

#include <functional>
#include <optional>
#include <string>

#include "policies/graph/deletion_search.h"
#include "policies/model/finding.h"

namespace ownerguard {

inline const std::string kProtectLabel = "ownerguard.dev/protect";

inline Value protectLabelOf(Value object) { return object["metadata"]["labels"][kProtectLabel]; }
// `false` always counts, and releases an object from a policy and from its Namespace's label too.
inline bool isReleased(Value object) { return protectLabelOf(object).text() == "false"; }

// Any value but `false` counts, so that a typo still protects.
inline bool asksForProtection(Value object) { return protectLabelOf(object).isString() && !isReleased(object); }
// For the same reason, on a Namespace any value but `true` and `false` means `volumes`.
inline bool protectsItsClaims(Value ns) { return asksForProtection(ns) && protectLabelOf(ns).text() != "true"; }

// Admission policies and their bindings are sent to no webhook and no admission policy, so nothing can protect them.
bool isBeyondAdmission(const GroupKind& kind);
// Controllers copy labels downwards, so on Kubernetes' own kinds a controller voids the label. Not so on these.
const std::vector<GroupKind>& kindsThatKeepTheLabel();
bool hasOwnProtection(const StoredObject& object, Value content);
// Whether a policy or a Namespace's label can protect it. Holding a scratch claim would stop its StatefulSet, and a
// claim that still waits for a volume has no data. `content` is all of a claim.
bool acceptsProtection(const StoredObject& object, Value content);
// By its own label, or as a claim by its Namespace's.
bool isProtectedByLabel(const StoredObject& object, Value content, Evidence& evidence);

// Whether the garbage collector, the namespace controller or an operator's finalizer is trying to delete the object.
bool isAwaitingDeletion(const StoredObject& object, Value content, const Ties& ties, Evidence& evidence);

// What a DELETE would destroy of something that is protected, and the ways out.
struct Loss {
  std::string problem;
  std::string fix;
};
// Among `taken`. An object that is protected, but whose fate is open, is a doubt of the evidence.
std::optional<Loss> findLoss(const TakenList& taken, DeletionSearch& search,
                             const std::function<bool(const Taken&)>& isProtected);
// The claims that the DELETE takes, followed by the volumes that go with them.
TakenList withVolumes(TakenList claims, DeletionSearch& search);

}  // namespace ownerguard
