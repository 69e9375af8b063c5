
#include "server/tools/impact/impact.h"

#include <algorithm>
#include <ctime>
#include <map>
#include <set>
#include <unordered_map>

#include "policies/engine/protectors.h"
#include "policies/model/volumes.h"

namespace ownerguard {
namespace {

using Entry = Inventory::Entry;
using Entries = std::vector<const Entry*>;

using Via = Deletion::Via;

constexpr std::array kEveryWay{Via::containment, Via::itsOperator, Via::reference};

// What lies directly below each object.
class Descendants {
 public:
  Descendants(const Inventory& inventory, const Ties& ties, Evidence& evidence) {
    for (const Entry& entry : inventory.entries()) {
      const Document content = entry.json.empty() ? Document() : Document::parse(entry.json);
      for (const Tie& tie : ties.of(entry.object, content.root(), evidence)) {
        const auto owner = tie.rule->deletedWith ? findOwner(tie, entry.object.ns, evidence).object : nullptr;
        if (owner && tie.rule->deletesWith(owner->content.root())) {
          byTie_[{owner->self.groupKind(), owner->ns, owner->self.name}].push_back(&entry);
        }
      }
      for (const OwnerReference& owner : entry.object.owners) {
        byOwner_[owner.uid].push_back(&entry);
      }
      byNamespace_[entry.object.ns].push_back(&entry);
      byKind_[{std::string(entry.object.self.group()), entry.object.self.kind}].push_back(&entry);
    }
  }

  const Entries& of(const Entry& entry, Via via) {
    const OwnerReference& self = entry.object.self;
    return via == Via::containment ? contentsOf(entry)
           : via == Via::reference ? byOwner_[self.uid]
                                   : byTie_[{self.groupKind(), entry.object.ns, self.name}];
  }

 private:
  const Entries& contentsOf(const Entry& entry) {
    static const Entries kNone;
    const OwnerReference& self = entry.object.self;
    if (self.is(kDefinitionKind) && !entry.json.empty()) {
      return byKind_[kindDefinedBy(Document::parse(entry.json).root())];
    }
    return self.is(kNamespaceKind) ? byNamespace_[self.name] : kNone;
  }

  std::map<std::tuple<GroupKind, std::string, std::string>, Entries> byTie_;
  std::unordered_map<std::string_view, Entries> byOwner_;  // By its UID.
  std::unordered_map<std::string_view, Entries> byNamespace_;
  std::map<GroupKind, Entries> byKind_;
};

// Everything below the root, whatever its fate: that can depend on what is found later.
std::unordered_map<const Entry*, Deletion::Id> addAllBelow(const Entry& root, Descendants& descendants,
                                                           Deletion& deletion) {
  std::unordered_map<const Entry*, Deletion::Id> ids{{&root, Deletion::kTarget}};
  Entries pending{&root};
  const auto add = [&](const Entry* entry) {
    const auto [slot, isNew] = ids.try_emplace(entry);
    if (isNew) {
      slot->second = deletion.add(entry->object);
      pending.push_back(entry);
    }
  };
  while (!pending.empty()) {
    const Entry* const entry = pending.back();
    pending.pop_back();
    for (const Via via : kEveryWay) {
      std::ranges::for_each(descendants.of(*entry, via), add);
    }
  }
  return ids;
}

// Those that are deleted come first, so each hangs under the surest way to it.
std::vector<Impact::Node> findNodes(const Entry& root, Cascade cascade, const Ties& ties, Inventory& inventory) {
  Evidence evidence(inventory);
  Deletion deletion(evidence, root.object, {cascade, &ties});
  Descendants descendants(inventory, ties, evidence);
  auto unlisted = addAllBelow(root, descendants, deletion);
  unlisted.erase(&root);
  std::vector<Impact::Node> nodes{{&root, 0, Fate::deleted, ""}};
  for (const Fate fate : {Fate::deleted, Fate::unknown, Fate::survives}) {
    // Not a range loop: this appends as it goes.
    for (std::size_t index = 0; index != nodes.size() && nodes[index].fate != Fate::survives; ++index) {
      const Entry& parent = *nodes[index].entry;
      for (const Via via : kEveryWay) {
        for (const Entry* const entry : descendants.of(parent, via)) {
          if (const auto found = unlisted.find(entry);
              found != unlisted.end() && deletion.fateOf(found->second) == fate) {
            const std::string reason = via == Via::reference || fate != Fate::deleted
                                           ? deletion.outlookOf(found->second).reason
                                       : via == Via::containment ? "contained"
                                                                 : "deleted by its operator";
            nodes.push_back({entry, index, fate, reason, via});
            unlisted.erase(found);
          }
        }
      }
    }
  }
  return nodes;
}

std::vector<Impact::Volume> findVolumes(const std::vector<Impact::Node>& nodes, const Inventory& inventory,
                                        TrashForecast trash) {
  std::vector<Impact::Volume> volumes;
  std::set<std::string> listed;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const Entry& entry = *nodes[index].entry;
    const bool isClaim = entry.object.self.is(kClaimKind);
    if (nodes[index].fate == Fate::survives || (!isClaim && !entry.object.self.is(kVolumeKind))) {
      continue;
    }
    const Document content = Document::parse(entry.json);
    const std::string name = isClaim ? volumeOf(content.root()) : entry.object.self.name;
    const Entry* const stored = inventory.entry(kVolumeKind, "", name);
    const Document volume = stored != nullptr ? Document::parse(stored->json) : Document();
    // A claim that was never bound holds no data.
    if (!name.empty() && !(isClaim && isAnotherClaims(volume.root(), entry.object, content.root())) &&
        listed.insert(name).second) {
      volumes.push_back({index, name, stored != nullptr ? reclaimPolicyOf(volume.root()) : "unknown", nodes[index].fate,
                         false, trash.keptFor({volume.root(), isClaim ? content.root() : Value()})});
    }
  }
  return volumes;
}

}  // namespace

bool ImpactInventory::readsWhole(const GroupKind& kind) const {
  return kind == kVolumeKind || kind == kClaimKind || kind == kDefinitionKind || kind == kPodKind ||
         kind == kStorageClassKind || kind == kGateBindingKind || rulebook_.ties().readsWhole(kind) ||
         std::ranges::any_of(rulebook_.protectRules(), [&](const BoundRule& bound) {
           return bound.rule->match.hasKind(kind) && !bound.rule->match.when.empty();
         });
}

void ImpactInventory::add(const Manifest& manifest) {
  const GroupKind kind = manifest.groupKind();
  const bool mayBeProtected = protectLabelOf(manifest.object).isSet() ||
                              std::ranges::any_of(rulebook_.protectRules(), [&](const BoundRule& bound) {
                                return bound.rule->match.hasKind(kind);
                              });
  const Entry* const entry = objects.add(manifest, mayBeProtected || kind == kNamespaceKind ||
                                                       rulebook_.ties().concerns(kind, manifest.object) ||
                                                       (kind != kPodKind && readsWhole(kind)));
  if (entry != nullptr && kind == kPodKind) {
    for (const auto& [usedKind, name] : usedBy(manifest.object)) {
      users_[{entry->object.ns, usedKind, name}].push_back(entry);
    }
  }
}

Impact ImpactInventory::impactOf(const Entry& root, Cascade cascade) {
  Impact impact{findNodes(root, cascade, rulebook_.ties(), objects)};
  impact.volumes = findVolumes(impact.nodes, objects,
                               {rulebook_.settings().trashInForce(), objects, Origin::file, std::time(nullptr)});
  Evidence evidence(objects);
  const auto protectorsOfEntry = [&](const Entry* entry) {
    std::vector<std::string> names;
    if (entry != nullptr && !entry->json.empty() && !entry->object.terminating) {
      std::ranges::transform(protectorsOf(rulebook_, entry->object, Document::parse(entry->json).root(), evidence),
                             std::back_inserter(names), &Protector::name);
    }
    return names;
  };
  std::set<const Entry*> going;
  for (const Impact::Node& node : impact.nodes) {
    going.insert(node.fate == Fate::deleted ? node.entry : nullptr);
  }
  for (Impact::Node& node : impact.nodes) {
    const StoredObject& object = node.entry->object;
    node.protectedBy = protectorsOfEntry(node.entry);
    if (const auto users = users_.find({object.ns, object.self.kind, object.self.name});
        users != users_.end() && node.fate != Fate::survives && object.self.group().empty()) {
      for (const Entry* const pod : users->second) {
        node.usedBy.insert(node.usedBy.end(), going.contains(pod) ? 0 : 1, pod->object.self.name);
      }
    }
  }
  for (Impact::Volume& volume : impact.volumes) {
    volume.isProtected = !impact.nodes[volume.node].protectedBy.empty() ||
                         !protectorsOfEntry(objects.entry(kVolumeKind, "", volume.name)).empty();
  }
  return impact;
}

std::vector<std::string> holdingFinalizers(const Entry& entry) {
  std::vector<std::string> finalizers = entry.object.finalizers;
  std::erase(finalizers, "orphan");
  std::erase(finalizers, "foregroundDeletion");
  return finalizers;
}

}  // namespace ownerguard
