#pragma once

#include <vector>

#include "base/json.h"
#include "base/yaml.h"
#include "policies/trash/keeping.h"
#include "server/registration/cel.h"

namespace ownerguard {

// The trash's gate, which the chart's gate.yaml defines.
Source gateSource();

// The ValidatingAdmissionPolicy and its binding.
std::vector<Json> gateObjects(const TrashTerms& terms);

// The matchConditions of the trash's two webhooks.
// A step that the gate is about to refuse, and what would cost a volume in the trash its disk or its record.
cel::Expression trashedVolumeCondition();
// The first DELETE of a claim that has a volume, whoever sends it.
cel::Expression claimDeleteCondition();

}  // namespace ownerguard
