#include "policies/graph/scaling.h"

#include <algorithm>
#include <limits>

#include "base/text.h"

namespace ownerguard {

Ordinals Ordinals::of(Value set) {
  const auto read = [](Value number, std::int64_t fallback) {
    return std::clamp<std::int64_t>(number.integer().value_or(fallback), 0, std::numeric_limits<std::int32_t>::max());
  };
  return {read(set["spec"]["ordinals"]["start"], 0), read(set["spec"]["replicas"], 1)};
}

bool deletesWhenScaled(Value set) {
  return set["spec"]["persistentVolumeClaimRetentionPolicy"]["whenScaled"].text() == "Delete";
}

bool mayScaleAway(const Write& write) {
  if (write.kind != kStatefulSetKind || write.subresource == "status" || !write.oldObject.isSet() ||
      !deletesWhenScaled(write.object)) {
    return false;
  }
  const Ordinals before = Ordinals::of(write.oldObject);
  const Ordinals after = Ordinals::of(write.object);
  // The Pods of an earlier scale-down may still be there.
  return !deletesWhenScaled(write.oldObject) ||
         (before.count > 0 && !(after.holds(before.first) && after.holds(before.first + before.count - 1)));
}

std::optional<std::int64_t> ordinalOfClaim(Value set, std::string_view claim) {
  const auto ordinal = parseInteger(claim.substr(claim.rfind('-') + 1));
  const auto makesIt = [&](Value pattern) {
    return ordinal && claim == pattern["metadata"]["name"].string() + '-' + set["metadata"]["name"].string() + '-' +
                                   std::to_string(*ordinal);
  };
  return std::ranges::any_of(set["spec"]["volumeClaimTemplates"].items(), makesIt) ? ordinal : std::nullopt;
}

Fate fateWhenScaledAway(const StoredObject& claim, Evidence& evidence) {
  const std::string& name = claim.self.name;
  Owners others = claim.owners;
  std::erase_if(others, [&](const OwnerReference& owner) {
    return (owner.is(kPodKind) && name.ends_with('-' + owner.name)) ||
           (owner.is(kStatefulSetKind) && name.substr(0, name.rfind('-')).ends_with('-' + owner.name));
  });
  Fate fate = Fate::deleted;
  for (const auto& [state, object] : evidence.resolve(others, claim.ns, Freshness::fresh)) {
    if (!isDead(state) && state != OwnerState::terminating) {
      fate = std::min(fate, state == OwnerState::unknown ? Fate::unknown : Fate::survives);
    }
  }
  return fate;
}

}  // namespace ownerguard
