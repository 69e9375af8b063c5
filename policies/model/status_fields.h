#pragma once

#include <string>
#include <vector>

#include "policies/model/write.h"

namespace ownerguard {

// The paths at which the write's status differs from the stored one. A list counts as one field.
std::vector<std::string> changedStatusFields(const Write& write);

}  // namespace ownerguard
