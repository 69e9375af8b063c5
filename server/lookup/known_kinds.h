#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policies/model/lookup.h"

namespace ownerguard {

struct KnownKind {
  GroupKind name{};
  std::vector<std::string> versions{};  // The served ones. Empty where that is not known.
  bool namespaced = true;
  bool hasStatusSubresource = true;
  std::string plural{};
  std::vector<std::string> shortNames{};
  bool isGuessed = false;  // From an object of the kind, with no CRD.

  // As kubectl takes it: the kind, its plural or a short name, in any case, and perhaps `.group` or `.version.group`.
  bool isCalled(std::string_view text) const;
};

// What is known of kinds with no cluster to ask: Kubernetes' common ones, then CRDs, then objects that were seen.
class KnownKinds {
 public:
  KnownKinds();

  // `isStored` where the object is known to come from a cluster.
  void learnFrom(const GroupKind& name, Value object, bool isStored);

  const KnownKind* find(std::string_view group, std::string_view kind) const;
  KindAnswer answer(const KindQuery& query) const;
  const std::vector<KnownKind>& all() const { return kinds_; }

 private:
  std::vector<KnownKind> kinds_;
};

// Whether the common kinds include all that the group stores.
bool isFullyKnown(const std::string& group);

}  // namespace ownerguard
