#include "policies/graph/protection.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "base/text.h"
#include "policies/model/volumes.h"

namespace ownerguard {
namespace {

std::string describe(const Deletion::Link& link, const DeletionSearch& search) {
  return search.mayName(link.ns) ? link.self.describe() : "a " + printable(link.self.kind);
}

std::string howToKeep(const TakenList& lost, DeletionSearch& search) {
  if (lost.front()->goesBy(Deletion::Via::scaling)) {
    return "set persistentVolumeClaimRetentionPolicy.whenScaled to Retain";
  }
  if (search.areSavedByOrphaning(lost)) {
    return "delete with --cascade=orphan";
  }
  return lost.front()->claim != nullptr ? "set its reclaim policy to Retain" : "";
}

Loss describe(const TakenList& all, DeletionSearch& search) {
  const Taken& lost = *all.front();
  const std::string release = "label it " + kProtectLabel + "=false";
  if (lost.goesBy(Deletion::Via::binding)) {
    const char* const what = lost.claim != nullptr ? "volume" : "claim";
    return {fmt::format("this takes the volume from its claim, and the {} is protected. Kubernetes would {}", what,
                        search.isDelete() ? "remove the volume for good once the claim goes"
                                          : "leave the claim Lost, and may erase the disk or offer it to others"),
            fmt::format("{} let it go, label the {} {}=false",
                        search.isDelete() ? "To" : "Leave spec.claimRef as it is stored; or to", what, kProtectLabel)};
  }
  if (lost.chain.size() == 1) {
    return {fmt::format("this {} is protected, and Kubernetes would delete it", lost.object.self.kind),
            "To let it go, " + release};
  }
  constexpr std::size_t kLongestChain = 8;
  std::vector<std::string> links;
  std::ranges::transform(lost.chain, std::back_inserter(links),
                         [&](const Deletion::Link& link) { return describe(link, search); });
  if (links.size() > kLongestChain) {
    links.erase(links.begin() + kLongestChain / 2, links.end() - kLongestChain / 2);
    links.insert(links.begin() + kLongestChain / 2, "...");
  }
  const std::string keep = howToKeep(all, search);
  return {fmt::format("{} would delete a protected {} {}: {}{}",
                      lost.goesBy(Deletion::Via::itsOperator) ? "an operator" : "Kubernetes", lost.object.self.kind,
                      lost.goesBy(Deletion::Via::scaling) ? "on this scale-down" : "with it", join(links, " -> "),
                      all.size() == 1 ? "" : fmt::format(" (and {} more)", all.size() - 1)),
          (keep.empty() ? "To" : "To keep it, " + keep + "; to") + " let it go, " + release};
}

}  // namespace

bool isBeyondAdmission(const GroupKind& kind) {
  return kind.group == "admissionregistration.k8s.io" && kind.kind.find("AdmissionPolicy") != std::string::npos;
}

const std::vector<GroupKind>& kindsThatKeepTheLabel() {
  static const std::vector<GroupKind> kinds{kClaimKind, kVolumeKind, kSecretKind, kNamespaceKind, kDefinitionKind};
  return kinds;
}

bool hasOwnProtection(const StoredObject& object, Value content) {
  const GroupKind kind = object.self.groupKind();
  return asksForProtection(content) && kind != GroupKind{"", "Endpoints"} && !isBeyondAdmission(kind) &&
         (controllerOf(object.owners) == nullptr || !matchesAny(builtInGroups(), kind.group) ||
          std::ranges::count(kindsThatKeepTheLabel(), kind) > 0);
}

bool acceptsProtection(const StoredObject& object, Value content) {
  return !isReleased(content) && !isScratchClaim(object) && !(object.self.is(kClaimKind) && awaitsVolume(content)) &&
         !isBeyondAdmission(object.self.groupKind());
}

bool isProtectedByLabel(const StoredObject& object, Value content, Evidence& evidence) {
  return hasOwnProtection(object, content) || (object.self.is(kClaimKind) && acceptsProtection(object, content) &&
                                               protectsItsClaims(evidence.namespaceNamed(object.ns)));
}

bool isAwaitingDeletion(const StoredObject& object, Value content, const Ties& ties, Evidence& evidence) {
  const auto isFinalizing = [&](const Tie& tie) {
    const auto owner = tie.rule->deletedWith ? findOwner(tie, object.ns, evidence).object : nullptr;
    return owner && owner->terminating && tie.rule->deletesWith(owner->content.root());
  };
  const auto letsGo = [](const ResolvedOwner& owner) {
    // The collector remembers an owner that went with its CRD.
    return isDead(owner.state) || owner.state == OwnerState::notServed ||
           (owner.state == OwnerState::terminating && defaultCascade(*owner.object) == Cascade::foreground);
  };
  return !object.terminating &&
         (std::ranges::any_of(ties.of(object, content, evidence), isFinalizing) ||
          (!object.owners.empty() &&
           std::ranges::all_of(evidence.resolve(object.owners, object.ns, Freshness::fresh), letsGo)) ||
          (!object.ns.empty() && evidence.namespaceNamed(object.ns)["metadata"]["deletionTimestamp"].isSet()));
}

std::optional<Loss> findLoss(const TakenList& taken, DeletionSearch& search,
                             const std::function<bool(const Taken&)>& isProtected) {
  TakenList lost;
  std::set<std::tuple<std::string, std::string, std::string>> seen;
  for (const Taken* const one : taken) {
    if (isProtected(*one) && search.surelyTakes(*one) &&
        seen.emplace(one->object.self.kind, one->object.ns, one->object.self.name).second) {
      lost.push_back(one);
    }
  }
  return lost.empty() ? std::nullopt : std::optional(describe(lost, search));
}

TakenList withVolumes(TakenList claims, DeletionSearch& search) {
  for (const DeletionSearch::Volume& volume : search.volumesOf(claims)) {
    claims.insert(claims.end(), volume.taken == nullptr ? 0 : 1, volume.taken);
  }
  return claims;
}

}  // namespace ownerguard
