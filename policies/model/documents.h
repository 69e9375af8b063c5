#pragma once

#include <vector>

#include "base/field.h"
#include "policies/model/finding.h"
#include "policies/model/write.h"

namespace ownerguard {

// The documents of a file that may hold Kubernetes objects. Errors end up in CI logs, so they hide what follows the
// first field that may be a Secret's data.
std::vector<Field> objectDocuments(const Source& source);

// Checks the apiVersion of one of our own documents, and returns the position of its kind among `kinds`.
std::size_t readKind(const Field& document, const std::vector<std::string_view>& kinds);
// Checks the keys at the top of a policy or an exception and in its metadata, and returns its name.
std::string readName(const Field& document);
// It takes the boolean that Helm makes of `off` too.
Mode readMode(const Field& field);

// `{users, groups}`.
Exemption readExemption(const Field& field);

}  // namespace ownerguard
