#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "policies/graph/deletion.h"

namespace ownerguard {

// A StatefulSet with `whenScaled: Delete` gives the claims of each Pod that it no longer wants to that Pod, and the
// garbage collector then deletes them with it.

// The ordinals of the Pods that a StatefulSet wants.
struct Ordinals {
  std::int64_t first;
  std::int64_t count;

  static Ordinals of(Value set);
  bool holds(std::int64_t ordinal) const { return ordinal >= first && ordinal - first < count; }
};

bool deletesWhenScaled(Value set);
// Whether the write may leave such a StatefulSet with a Pod that it does not want.
bool mayScaleAway(const Write& write);
// Nothing where no template of the StatefulSet makes a claim of that name.
std::optional<std::int64_t> ordinalOfClaim(Value set, std::string_view claim);
// What becomes of a claim once the Pod with its ordinal has been scaled away. Any other owner keeps it.
Fate fateWhenScaledAway(const StoredObject& claim, Evidence& evidence);

}  // namespace ownerguard
