#pragma once

#include "base/field.h"
#include "policies/model/labels.h"

namespace ownerguard {

// Reads `matchLabels` and `matchExpressions`.
Selector readSelector(const Field& field);

// Returns the key, or fails at `place`.
std::string checkedLabelKey(const std::string& key, const Field& place);

}  // namespace ownerguard
