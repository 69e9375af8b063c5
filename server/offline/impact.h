#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "policies/graph/deletion.h"
#include "server/offline/inventory.h"
#include "server/offline/report.h"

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
    bool isContained = false;  // Its parent is its Namespace or its CRD.
  };

  struct Volume {
    std::size_t node;  // The claim, or the PersistentVolume itself.
    std::string name;
    std::string reclaimPolicy;  // "unknown" where the PersistentVolume was not found.
    Fate fate;                  // Of the claim.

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

// Whether impactOf reads more than the metadata of this kind's objects.
bool impactReadsWhole(const std::string& apiVersion, const std::string& kind);

// `root` is one of the inventory's entries.
Impact impactOf(const Inventory::Entry& root, Cascade cascade, Inventory& inventory);

// The finalizers that somebody other than the garbage collector must remove.
std::vector<std::string> holdingFinalizers(const Inventory::Entry& entry);

void printTree(std::ostream& out, const Impact& impact, Cascade cascade);
void printJson(std::ostream& out, const Impact& impact, const std::vector<Unchecked>& unchecked);
void printDot(std::ostream& out, const Impact& impact);

}  // namespace ownerguard
