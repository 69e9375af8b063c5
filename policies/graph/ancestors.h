#pragma once

#include <optional>
#include <string>

#include "policies/graph/ties.h"
#include "policies/model/evidence.h"

namespace ownerguard {

struct AncestorSearch {
  std::optional<std::size_t> through{};  // Which of the owners leads to the object, if one does.
  bool isComplete = true;                // False where a lookup had no answer, or there were too many ancestors.
};

// Looks for the object with this UID above the owners of a dependent in `ns`, through up to 8 levels and 64 ancestors.
AncestorSearch findAbove(const Owners& owners, const std::string& ns, std::string_view uid, Freshness freshness,
                         Evidence& evidence);

// Whether `owner` is the write's object or depends on it, by fresh reads. Making it an owner would then have the
// deletion of either take both.
AncestorSearch findCycleThrough(const StoredObject& owner, const Write& write, Evidence& evidence);

// Every object that can take this one with it, nearest first: its owners, by references or ties, its Namespace and its
// CRD, a volume's claim, and theirs in turn. `content` is needed for a volume only.
std::vector<StoredObject> findAllAbove(const StoredObject& object, Value content, const Ties& ties, Evidence& evidence);

}  // namespace ownerguard
