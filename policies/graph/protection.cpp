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

Loss describe(const Taken& lost, std::size_t others, const DeletionSearch& search) {
  const std::string release = "label it " + kProtectLabel + "=false";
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
  const char* const keep = lost.chain[1].via == Deletion::Via::reference
                               ? "To keep it, delete with --cascade=orphan; to"
                           : lost.object.self.is(kVolumeKind) ? "To keep it, set its reclaim policy to Retain; to"
                                                              : "To";
  const bool isByOperator = std::ranges::count(lost.chain, Deletion::Via::itsOperator, &Deletion::Link::via) > 0;
  return {
      fmt::format("{} would delete a protected {} with it: {}{}", isByOperator ? "an operator" : "Kubernetes",
                  lost.object.self.kind, join(links, " -> "), others == 0 ? "" : fmt::format(" (and {} more)", others)),
      fmt::format("{} let it go, {}", keep, release)};
}

}  // namespace

const std::vector<GroupKind>& kindsThatKeepTheLabel() {
  static const std::vector<GroupKind> kinds{kClaimKind, kVolumeKind, kSecretKind, kNamespaceKind, kDefinitionKind};
  return kinds;
}

bool hasOwnProtection(const StoredObject& object, Value content) {
  const GroupKind kind = object.self.groupKind();
  return protectLabelOf(content).isString() && !isReleased(content) && kind != GroupKind{"", "Endpoints"} &&
         (controllerOf(object.owners) == nullptr || !matchesAny(builtInGroups(), kind.group) ||
          std::ranges::count(kindsThatKeepTheLabel(), kind) > 0);
}

bool acceptsProtection(const StoredObject& object, Value content) {
  return !isReleased(content) && !isScratchClaim(object);
}

bool isProtectedByLabel(const StoredObject& object, Value content, Evidence& evidence) {
  return hasOwnProtection(object, content) || (object.self.is(kClaimKind) && acceptsProtection(object, content) &&
                                               protectLabelOf(evidence.namespaceNamed(object.ns)).text() == "volumes");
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
                             const std::function<bool(const Taken&, Value content)>& isProtected) {
  const Taken* first = nullptr;
  std::set<std::tuple<std::string, std::string, std::string>> lost;
  for (const Taken* const one : taken) {
    if (!isProtected(*one, one->content().root())) {
      continue;
    }
    if (one->isSure()) {
      first = first == nullptr ? one : first;
      lost.emplace(one->object.self.kind, one->object.ns, one->object.self.name);
    } else {
      search.doubtFate();
    }
  }
  return first == nullptr ? std::nullopt : std::optional(describe(*first, lost.size() - 1, search));
}

TakenList withVolumes(TakenList claims, DeletionSearch& search) {
  for (const DeletionSearch::Volume& volume : search.volumesOf(claims)) {
    claims.insert(claims.end(), volume.taken == nullptr ? 0 : 1, volume.taken);
  }
  return claims;
}

}  // namespace ownerguard
