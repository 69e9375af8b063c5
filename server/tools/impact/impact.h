#pragma once

#include <array>
#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "policies/engine/rulebook.h"
#include "policies/graph/deletion.h"
#include "server/input/inventory.h"
#include "server/report/report.h"

namespace ownerguard {

// What one deletion takes with it, once every finalizer has finished.
struct Impact {
  using Entry = Inventory::Entry;

  // An object that the deletion reaches, under the one that it is reached through.
  struct Node {
    const Entry* entry;
    std::size_t parent;  // A position in `nodes`. The first node is its own parent.
    Fate fate;
    std::string reason;
    Deletion::Via via = Deletion::Via::reference;  // From its parent.
    std::vector<std::string> protectedBy{};
    std::vector<std::string> usedBy{};  // Pods that survive.
  };

  struct Volume {
    std::size_t node;  // The claim, or the PersistentVolume itself.
    std::string name;
    std::string reclaimPolicy;  // "unknown" where the PersistentVolume was not found.
    Fate fate;                  // Of the claim.
    bool isProtected = false;
    std::int64_t keptFor = 0;  // By the trash, in seconds. It loses its data only then.

    // Nothing where it is not known.
    std::optional<bool> losesData() const {
      if (reclaimPolicy == "Retain") {
        return false;
      }
      return reclaimPolicy == "unknown" || fate == Fate::unknown ? std::nullopt : std::optional(true);
    }
  };

  std::vector<Node> nodes{};
  std::vector<Volume> volumes{};
};

// Gathers a cluster's objects, and keeps of each only what a deletion's impact depends on.
class ImpactInventory {
 public:
  // The rulebook and the cluster, which is null for a dump, must outlive it.
  ImpactInventory(const Rulebook& rulebook, Lookup* cluster)
      : objects(Inventory::Coverage::seenKinds, cluster), rulebook_(rulebook) {}

  // Whether it reads more than the metadata of this kind's objects.
  bool readsWhole(const GroupKind& kind) const;
  void add(const Manifest& manifest);
  // `root` is one of the entries of `objects`.
  Impact impactOf(const Inventory::Entry& root, Cascade cascade);

  Inventory objects;

 private:
  const Rulebook& rulebook_;
  std::map<std::array<std::string, 3>, std::vector<const Inventory::Entry*>> users_;  // By namespace, kind and name.
};

// The finalizers that somebody other than the garbage collector must remove.
std::vector<std::string> holdingFinalizers(const Inventory::Entry& entry);

void printTree(std::ostream& out, const Impact& impact, Cascade cascade);
void printJson(std::ostream& out, const Impact& impact, const std::vector<Unchecked>& unchecked);
void printDot(std::ostream& out, const Impact& impact);

}  // namespace ownerguard
