#pragma once

#include <string>

#include "policies/model/write.h"

namespace ownerguard {

// The field manager that last wrote the object's status, for messages. Times have whole seconds, so it may name
// several; it says "another writer" where the object keeps no managedFields.
std::string lastStatusWriter(Value object);

}  // namespace ownerguard
