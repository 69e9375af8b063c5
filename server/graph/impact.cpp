#include "server/graph/impact.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "policies/model/evidence.h"

namespace ownerguard {
namespace {

using Entry = Inventory::Entry;
using Fate = Impact::Fate;

const GroupKind kVolume{"", "PersistentVolume"};
const GroupKind kDefinition{"apiextensions.k8s.io", "CustomResourceDefinition"};

// The garbage collector's rule: an object goes when its last owner has. So objects in a cycle keep each other, and
// background and foreground deletion differ only in their order.
class Collector {
 public:
  explicit Collector(Inventory& inventory) : inventory_(inventory) {
    for (const Entry& entry : inventory.entries()) {
      for (const OwnerReference& owner : entry.object.owners) {
        dependents_[owner.uid].push_back(&entry);
      }
    }
  }

  std::vector<Impact::Node> run(const Entry& root, Cascade cascade) {
    remove(root, 0, "", cascade == Cascade::orphan);
    // Not a range loop: this appends as it goes.
    for (std::size_t index = 0; index != nodes_.size(); ++index) {
      const Entry& entry = *nodes_[index].entry;
      removeContents(entry, index);
      for (const Entry* const dependent : dependents_[entry.object.self.uid]) {
        if (!removed_.contains(dependent) && examine(*dependent).fate == Fate::deleted) {
          remove(*dependent, index, "", hasOrphanFinalizer(*dependent));
        }
      }
    }
    addSurvivors();
    return std::move(nodes_);
  }

 private:
  struct Outlook {
    Fate fate;
    std::string reason;
  };

  static bool hasOrphanFinalizer(const Entry& entry) { return std::ranges::count(entry.finalizers, "orphan") > 0; }

  void remove(const Entry& entry, std::size_t parent, std::string reason, bool orphans) {
    if (removed_.insert(&entry).second) {
      orphansByUid_[entry.object.self.uid] = orphans;
      nodes_.push_back({&entry, parent, Fate::deleted, std::move(reason)});
    }
  }

  // No cascade mode spares what a Namespace or a CRD contains.
  void removeContents(const Entry& container, std::size_t index) {
    const OwnerReference& self = container.object.self;
    std::optional<KnownKind> defined;
    if (self.is(kDefinition) && !container.json.empty()) {
      const Document document = Document::parse(container.json);
      defined = definedKind({document, document.root(), self.apiVersion, self.kind});
    }
    if (!defined && !self.is({"", "Namespace"})) {
      return;
    }
    for (const Entry& entry : inventory_.entries()) {
      if (defined ? entry.object.self.is(defined->name) : entry.ns == self.name) {
        remove(entry, index, "contained", hasOrphanFinalizer(entry));
      }
    }
  }

  Outlook examine(const Entry& dependent) {
    const Owners& owners = dependent.object.owners;
    auto [states, isNew] = states_.try_emplace(&dependent);
    if (isNew) {
      std::ranges::transform(Evidence(inventory_).resolve(owners, dependent.ns, Freshness::cached),
                             std::back_inserter(states->second), &ResolvedOwner::state);
    }
    Outlook outlook{Fate::survives, "orphaned"};
    bool losesAnOwner = false;
    for (std::size_t index = 0; index < owners.size(); ++index) {
      const OwnerState state = states->second[index];
      const auto gone = orphansByUid_.find(owners[index].uid);
      if (state == OwnerState::notServed || state == OwnerState::outOfScope) {
        return {Fate::survives, "Kubernetes cannot resolve its reference to " + owners[index].describe()};
      }
      if (state == OwnerState::unknown) {
        outlook = {Fate::unknown, "it goes unless " + owners[index].describe() + " exists, which could not be checked"};
      } else if (!isDead(state) && gone == orphansByUid_.end()) {
        return {Fate::survives, "also owned by " + owners[index].describe() +
                                    (state == OwnerState::terminating ? ", which is being deleted" : "")};
      } else {
        losesAnOwner = losesAnOwner || isDead(state) || !gone->second;
      }
    }
    return losesAnOwner && outlook.fate != Fate::unknown ? Outlook{Fate::deleted, ""} : outlook;
  }

  void addSurvivors() {
    std::set<const Entry*> listed = removed_;
    for (std::size_t index = 0, deleted = nodes_.size(); index < deleted; ++index) {
      for (const Entry* const dependent : dependents_[nodes_[index].entry->object.self.uid]) {
        if (listed.insert(dependent).second) {
          Outlook outlook = examine(*dependent);
          nodes_.push_back({dependent, index, outlook.fate, std::move(outlook.reason)});
        }
      }
    }
  }

  Inventory& inventory_;
  std::unordered_map<std::string_view, std::vector<const Entry*>> dependents_;  // By the owner's UID.
  std::unordered_map<const Entry*, std::vector<OwnerState>> states_;
  std::set<const Entry*> removed_;
  std::unordered_map<std::string_view, bool> orphansByUid_;  // Of what has been removed.
  std::vector<Impact::Node> nodes_;
};

std::vector<Impact::Volume> findVolumes(const std::vector<Impact::Node>& nodes, const Inventory& inventory) {
  std::vector<Impact::Volume> volumes;
  std::set<std::string> listed;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const Entry& entry = *nodes[index].entry;
    const bool isClaim = entry.object.self.is({"", "PersistentVolumeClaim"});
    if (nodes[index].fate != Fate::deleted || (!isClaim && !entry.object.self.is(kVolume))) {
      continue;
    }
    const std::string name =
        isClaim ? Document::parse(entry.json).root()["spec"]["volumeName"].string() : entry.object.self.name;
    if (name.empty() || !listed.insert(name).second) {
      continue;  // A claim that was never bound holds no data.
    }
    Impact::Volume volume{index, name, "unknown"};
    if (const Entry* const stored = inventory.entry(kVolume, "", name)) {
      const std::string policy = Document::parse(stored->json).root()["spec"]["persistentVolumeReclaimPolicy"].string();
      volume.reclaimPolicy = policy.empty() ? "Retain" : policy;
    }
    volumes.push_back(std::move(volume));
  }
  return volumes;
}

}  // namespace

bool impactReadsWhole(const std::string& apiVersion, const std::string& kind) {
  const OwnerReference self{apiVersion, kind};
  return self.is(kVolume) || self.is({"", "PersistentVolumeClaim"}) || self.is(kDefinition);
}

Impact impactOf(const Entry& root, Cascade cascade, Inventory& inventory) {
  Impact impact{Collector(inventory).run(root, cascade)};
  impact.volumes = findVolumes(impact.nodes, inventory);
  return impact;
}

std::vector<std::string> holdingFinalizers(const Entry& entry) {
  std::vector<std::string> finalizers = entry.finalizers;
  std::erase(finalizers, "orphan");
  std::erase(finalizers, "foregroundDeletion");
  return finalizers;
}

}  // namespace ownerguard
