#pragma once

#include <set>
#include <string>
#include <variant>

#include "server/input/inventory.h"
#include "server/tools/audit/fix.h"

namespace ownerguard {

// Gives restored objects the owners that they had in a backup. This is the one place where a name stands in for a UID.
class Relinker {
 public:
  struct Skipped {
    Subject subject;
    std::string reason;
  };
  // Nothing where the object needs no owner back.
  using Plan = std::variant<std::monostate, Fix, Skipped>;

  // All three must outlive it.
  Relinker(const Rulebook& rulebook, const Inventory& backup, Lookup& cluster)
      : rulebook_(rulebook), backup_(backup), cluster_(cluster) {}

  // From fresh reads, so a plan that is applied at once names no owner that has gone in the meantime.
  Plan plan(const StoredObject& saved);

  std::set<Unchecked> unchecked;

 private:
  Plan planWith(const StoredObject& saved, Evidence& evidence);
  // The reference to the live namesake, or why there is none.
  std::variant<OwnerReference, std::string> translate(const OwnerReference& saved, const Write& stored,
                                                      Evidence& evidence);
  bool isForbidden(const OwnerReference& owner, const Write& stored, Evidence& evidence) const;

  const Rulebook& rulebook_;
  const Inventory& backup_;
  PlannedCluster cluster_;
};

// Whether the object is a copy of the saved one that may have lost its owners.
inline bool isRestored(const StoredObject& live, const StoredObject& saved) {
  return live.self.uid != saved.self.uid && !live.terminating;
}

}  // namespace ownerguard
