#pragma once

#include <vector>

#include "policies/graph/deletion.h"

namespace ownerguard {

// Two kinds of write cost a claim its data with no DELETE of it or of anything above it: scaling its StatefulSet down,
// and taking its volume away.

// Whether an UPDATE may be one of them, or may have a volume erased that no claim holds.
bool maySetOffDeletion(const Write& write);

// Whole. Absent where the claim that the volume names has gone, or a namesake has taken its place.
ObjectAnswer claimOf(Value volume, Evidence& evidence);

struct GivenUpClaim {
  StoredObject claim;  // With its content.
  Deletion::Via via;
  bool isSure;
};
// For such an UPDATE, or the DELETE of a volume. None of them is being deleted already.
std::vector<GivenUpClaim> claimsGivenUpBy(const Write& write, Evidence& evidence);

// Whether an UPDATE leaves a volume that is not retained to a claim that has gone, which has it erased.
bool erasesVolume(const Write& write, Evidence& evidence);

}  // namespace ownerguard
