#include "server/offline/pruning.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "policies/graph/deletion_search.h"
#include "policies/model/volumes.h"

namespace ownerguard {
namespace {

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

std::vector<Pruned::Claim> claimsTakenBy(const Write& write, const Ties& ties, Lookup& lookup) {
  Evidence evidence(lookup);
  DeletionSearch search(write, evidence, ties, {});
  TakenList taken = search.claims(DeletionSearch::Summary::none);
  std::erase_if(taken, [](const Taken* claim) { return isScratchClaim(claim->object); });
  const std::vector<DeletionSearch::Volume> volumes = search.volumesOf(taken);
  std::vector<Pruned::Claim> claims;
  for (std::size_t index = 0; index < taken.size(); ++index) {
    const Taken& claim = *taken[index];
    const OwnerReference& self = claim.object.self;
    const bool isKnown = claim.isSure() && volumes[index].presence == Presence::present;
    claims.push_back({{self.apiVersion, self.kind, claim.object.ns, self.name},
                      std::string(volumeOf(claim.content().root())),
                      isKnown ? std::optional(volumes[index].taken != nullptr) : std::nullopt});
  }
  // The worst first.
  std::ranges::stable_sort(claims, {}, [](const Pruned::Claim& claim) {
    return !claim.dataLost ? 1 : *claim.dataLost ? 0 : 2;
  });
  return claims;
}

}  // namespace

std::string Pruned::describe() const {
  std::vector<std::string> parts;
  for (const auto& [claim, volume, dataLost] : claims) {
    const char* const fate = !dataLost ? "data at risk" : *dataLost ? "DATA LOST" : "retained";
    parts.push_back(fmt::format("{} ({}{})", printable(claim.ns + '/' + claim.name, 400),
                                volume.empty() ? "" : "volume " + printable(volume) + ", ", fate));
  }
  return "the change deletes it" +
         (claims.empty() ? ""
                         : fmt::format(", and takes {}: {}", counted(claims.size(), "claim"), firstFew(parts, 20)));
}

Json Pruned::json() const {
  Json volumes = Json::array();
  for (const auto& [claim, volume, dataLost] : claims) {
    volumes.push_back(claim.json({{"volume", volume}, {"dataLost", dataLost ? Json(*dataLost) : Json()}}));
  }
  return subject.json({{"volumes", volumes}});
}

std::pair<DryRun, Pruned> prune(const Rulebook& rulebook, const Manifest& manifest, const User& user,
                                Inventory& inventory) {
  const Manifest stored = asStored(manifest, inventory);
  DryRun run = dryRun(rulebook, {.old = stored, .user = user}, inventory);
  Write write = run.write;
  write.object = {};
  write.oldObject = stored.object;
  Pruned pruned{Subject::of(write, manifest.file, manifest.line), claimsTakenBy(write, rulebook.ties(), inventory)};
  if (!run.verdict.denied()) {
    inventory.markTerminating(stored);
  }
  return {std::move(run), std::move(pruned)};
}

}  // namespace ownerguard
