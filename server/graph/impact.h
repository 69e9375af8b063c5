#pragma once

#include <string>
#include <vector>

#include "server/files/inventory.h"

namespace ownerguard {

enum class Cascade { background, foreground, orphan };

// What one deletion takes with it, once every finalizer has finished.
struct Impact {
  using Entry = Inventory::Entry;

  enum class Fate { deleted, survives, unknown };

  // An object that the deletion reaches, under the one that it is reached through.
  struct Node {
    const Entry* entry;
    std::size_t parent;  // A position in `nodes`. The first node is its own parent.
    Fate fate;
    std::string reason;
  };

  struct Volume {
    std::size_t node;  // The claim, or the PersistentVolume itself.
    std::string name;
    std::string reclaimPolicy;  // "unknown" where the PersistentVolume was not found.

    bool losesData() const { return reclaimPolicy == "Delete" || reclaimPolicy == "Recycle"; }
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

}  // namespace ownerguard
