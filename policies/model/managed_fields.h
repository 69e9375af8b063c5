#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "policies/model/write.h"

namespace ownerguard {

// The field manager that last wrote the object's status, for messages. Times have whole seconds, so it may name
// several; it says "another writer" where the object keeps no managedFields.
std::string lastStatusWriter(Value object);

// The field manager of a status write, or "" if it cannot be told. Most clients name none, and reviews carry no
// User-Agent; but managedFields are computed before admission, so the writer is whoever owns a field that changed.
std::string_view statusWriter(const Write& write);

// Visits each status field that one entry of managedFields owns, with its stored and its new value. It skips what lies
// under a value that the write turns into another shape.
using FieldVisitor = std::function<void(const std::string& path, Value before, Value after)>;
void forEachStatusField(Value entry, const Write& write, const FieldVisitor& visit);

}  // namespace ownerguard
