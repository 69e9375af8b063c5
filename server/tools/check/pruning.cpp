#include "server/tools/check/pruning.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/json.h"
#include "base/text.h"
#include "policies/graph/deletion_search.h"
#include "policies/model/volumes.h"

namespace ownerguard {
namespace {

Manifest patched(Manifest manifest, const nlohmann::json& patch) {
  auto object = nlohmann::json::parse(manifest.object.json());
  object.merge_patch(patch);
  manifest.document = Document::parse(object.dump());
  manifest.object = manifest.document.root();
  return manifest;
}

// A manifest has no UID, and none of the labels that were put on by hand.
Manifest asStored(Manifest manifest, Inventory& inventory) {
  const OwnerReference self = manifest.self();
  const ObjectQuery query{.kind = {std::string(self.group()), "", self.kind},
                          .ns = inventory.namespaceOf(manifest),
                          .name = self.name,
                          .whole = true};
  if (const ObjectAnswer answer = inventory.find({query}).front();
      answer.object && answer.object->content.root().isMap()) {
    manifest.document = answer.object->content;
    manifest.object = manifest.document.root();
  }
  return manifest;
}

std::vector<Pruned::Claim> claimsTakenBy(const Write& write, const Rulebook& rulebook, Lookup& lookup) {
  TrashForecast trash(rulebook.settings().trashInForce(), lookup, Origin::file, write.time);
  Evidence evidence(lookup);
  DeletionSearch search(write, evidence, rulebook.ties(), {});
  TakenList taken = search.claims(DeletionSearch::Summary::none);
  std::erase_if(taken, [](const Taken* claim) { return isScratchClaim(claim->object); });
  const std::vector<DeletionSearch::Volume> volumes = search.volumesOf(taken);
  std::vector<Pruned::Claim> claims;
  for (std::size_t index = 0; index < taken.size(); ++index) {
    const Taken& claim = *taken[index];
    if (volumes[index].isAnothers || awaitsVolume(claim.content)) {
      continue;
    }
    const bool isKnown = claim.isSure() && volumes[index].presence == Presence::present;
    const Taken* const volume = volumes[index].taken;
    claims.push_back({Subject::of(claim.object), volumeOf(claim.content),
                      isKnown ? std::optional(volume != nullptr) : std::nullopt,
                      volume != nullptr ? trash.keptFor({volume->content, claim.content}) : 0});
  }
  // The worst first.
  std::ranges::stable_sort(claims, {}, [](const Pruned::Claim& claim) {
    return !claim.dataLost ? 1 : !*claim.dataLost ? 3 : claim.keptFor > 0 ? 2 : 0;
  });
  return claims;
}

}  // namespace

std::optional<Unchecked> placeWhereStored(std::vector<Manifest>& base, std::vector<Manifest>& changed,
                                          const std::vector<Manifest>& dumped, Lookup* cluster,
                                          const std::string& defaultNamespace) {
  const auto namespaceOf = [](const Manifest& manifest) { return manifest.metadata()["namespace"].string(); };
  std::map<std::pair<GroupKind, std::string>, std::set<std::string>> homes;
  std::set<GroupKind> kinds;
  for (const Manifest& manifest : base) {
    if (namespaceOf(manifest).empty()) {
      homes.try_emplace({manifest.groupKind(), manifest.self().name});
      kinds.insert(manifest.groupKind());
    }
  }
  const auto note = [&](const OwnerReference& self, const std::string& ns) {
    if (const auto found = homes.find({self.groupKind(), self.name}); found != homes.end() && !ns.empty()) {
      found->second.insert(ns);
    }
    return true;
  };
  std::ranges::for_each(dumped, [&](const Manifest& stored) { note(stored.self(), namespaceOf(stored)); });
  for (const GroupKind& kind : cluster != nullptr ? kinds : std::set<GroupKind>()) {
    cluster->list({{{kind.group, "", kind.kind}}},
                  [&](std::size_t, const StoredObject& stored, Value) { return note(stored.self, stored.ns); });
  }
  // A namesake that the base has with its namespace is another object.
  for (const Manifest& manifest : base) {
    if (const auto found = homes.find({manifest.groupKind(), manifest.self().name}); found != homes.end()) {
      found->second.erase(namespaceOf(manifest));
    }
  }
  std::erase_if(homes,
                [&](const auto& entry) { return entry.second.empty() || entry.second.contains(defaultNamespace); });

  std::set<std::string> used;
  for (std::vector<Manifest>* const manifests : {&base, &changed}) {
    for (Manifest& manifest : std::exchange(*manifests, {})) {
      const auto found = homes.find({manifest.groupKind(), manifest.self().name});
      if (found == homes.end() || !namespaceOf(manifest).empty()) {
        manifests->push_back(std::move(manifest));
        continue;
      }
      for (const std::string& ns : found->second) {
        manifests->push_back(patched(manifest, {{"metadata", {{"namespace", ns}}}}));
        used.insert(ns);
      }
    }
  }
  if (homes.empty()) {
    return {};
  }
  return Unchecked{"the namespace of " + counted(homes.size(), "object") + " in the base",
                   "none is named, so they are judged where they are stored, in " +
                       firstFew({used.begin(), used.end()}) + ". Say which with -n"};
}

bool isKeptOnPrune(const Rulebook& rulebook, const Manifest& manifest, Inventory& inventory) {
  // The mark is in the manifest, and it is the stored object that shows which tool has applied that.
  const Manifest stored = patched(asStored(manifest, inventory), {{"metadata", jsonOf(manifest.metadata())}});
  const Write write = writeOf(stored, inventory.namespaceOf(manifest), inventory);
  Evidence evidence(inventory);
  return std::ranges::any_of(rulebook.policies(), [&](const Policy& policy) {
    return policy.isEnforced() && std::ranges::any_of(policy.rules, [&](const PolicyRule& rule) {
             return rule.clause->need().on == Need::Write::pruning &&
                    rule.match.matches(write, stored.object, evidence);
           });
  });
}

std::pair<DryRun, Pruned> prune(const Rulebook& rulebook, const Manifest& manifest, const User& user,
                                Inventory& inventory) {
  const Manifest stored = asStored(manifest, inventory);
  DryRun run = dryRun(rulebook, {.old = stored, .user = user, .isPrune = true}, inventory);
  Write write = run.write;
  write.object = {};
  write.oldObject = stored.object;
  Pruned pruned{Subject::of(write, manifest.file, manifest.line), claimsTakenBy(write, rulebook, inventory)};
  if (!run.verdict.denied()) {
    inventory.markTerminating(stored);
  }
  return {std::move(run), std::move(pruned)};
}

}  // namespace ownerguard
