#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "base/value.h"
#include "policies/model/owner.h"

namespace ownerguard {

// What an audit knows of the whole cluster, and no single review can.
class Survey {
 public:
  // Whether `note` reads the spec of this kind's objects.
  static bool readsSpecOf(const GroupKind& kind);

  void note(const GroupKind& kind, const std::string& ns, Value object);
  // Whether a Pod mounts the claim, or a workload's next Pod would.
  bool isInUse(const std::string& ns, const std::string& claim) const;

  std::int64_t time = 0;       // When the objects were read, in Unix seconds.
  bool knowsEveryPod = false;  // And every StatefulSet.

 private:
  std::set<std::string> mounted_;   // namespace/name
  std::set<std::string> numbered_;  // The same, less the ordinal that a StatefulSet appends.
};

}  // namespace ownerguard
