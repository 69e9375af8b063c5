#include "policies/graph/indirect_deletion.h"

#include <fmt/format.h>

#include <algorithm>

#include "policies/graph/scaling.h"
#include "policies/model/volumes.h"

namespace ownerguard {
namespace {

bool updatesVolume(const Write& write) {
  return write.kind == kVolumeKind && write.subresource.empty() && write.object.isSet() && write.oldObject.isSet();
}

bool movesClaimRef(const Write& write) {
  const Value before = write.oldObject["spec"]["claimRef"];
  const Value after = write.object["spec"]["claimRef"];
  return before["namespace"] != after["namespace"] || before["name"] != after["name"] ||
         (before["uid"].isSet() && before["uid"] != after["uid"]);
}

std::vector<GivenUpClaim> claimsScaledAway(const Write& write, Evidence& evidence) {
  const Ordinals before = Ordinals::of(write.oldObject);
  const Ordinals after = Ordinals::of(write.object);
  std::vector<std::pair<std::int64_t, std::string>> unwanted;
  const auto note = [&](std::size_t, const StoredObject& claim, Value) {
    if (const auto ordinal = ordinalOfClaim(write.object, claim.self.name); ordinal && !after.holds(*ordinal)) {
      unwanted.emplace_back(*ordinal, claim.self.name);
    }
    return true;
  };
  evidence.list({{{"", "", kClaimKind.kind}, write.ns, {}, Freshness::cached}}, note);
  std::ranges::sort(unwanted);

  std::vector<ObjectQuery> queries;
  for (const auto& [ordinal, name] : unwanted) {
    // The controller leaves a claim alone once its Pod has gone.
    if (before.holds(ordinal) ||
        (!deletesWhenScaled(write.oldObject) &&
         evidence.findNamed(kPodKind, write.ns, fmt::format("{}-{}", write.name, ordinal)).object)) {
      queries.push_back({.kind = {"", "", kClaimKind.kind}, .ns = write.ns, .name = name, .whole = true});
    }
  }
  std::vector<GivenUpClaim> claims;
  for (const ObjectAnswer& answer : evidence.find(queries)) {
    if (answer.object && !answer.object->terminating) {
      if (const Fate fate = fateWhenScaledAway(*answer.object, evidence); fate != Fate::survives) {
        claims.push_back({*answer.object, Deletion::Via::scaling, fate == Fate::deleted});
      }
    }
  }
  return claims;
}

}  // namespace

ObjectAnswer claimOf(Value volume, Evidence& evidence) {
  const Value reference = volume["spec"]["claimRef"];
  if (reference["name"].text().empty()) {
    return {Presence::absent};
  }
  const ObjectAnswer answer =
      evidence.findNamed(kClaimKind, reference["namespace"].string(), reference["name"].string(), true);
  return answer.object && isAnotherClaims(volume, *answer.object, answer.object->content.root())
             ? ObjectAnswer{Presence::absent}
             : answer;
}

bool maySetOffDeletion(const Write& write) {
  const auto differs = [&](const char* key) { return write.object["spec"][key] != write.oldObject["spec"][key]; };
  return mayScaleAway(write) ||
         (updatesVolume(write) &&
          (differs("claimRef") || (differs("persistentVolumeReclaimPolicy") && !isRetained(write.object))));
}

std::vector<GivenUpClaim> claimsGivenUpBy(const Write& write, Evidence& evidence) {
  if (mayScaleAway(write)) {
    return claimsScaledAway(write, evidence);
  }
  const auto claim =
      write.kind == kVolumeKind && movesClaimRef(write) ? claimOf(write.oldObject, evidence).object : nullptr;
  if (!claim || claim->terminating || volumeOf(claim->content.root()) != write.name) {
    return {};
  }
  return {{*claim, Deletion::Via::binding, true}};
}

bool erasesVolume(const Write& write, Evidence& evidence) {
  return updatesVolume(write) && !isRetained(write.object) && !write.object["spec"]["claimRef"]["uid"].text().empty() &&
         claimOf(write.object, evidence).presence == Presence::absent;
}

}  // namespace ownerguard
