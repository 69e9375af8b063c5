#pragma once

#include <string>

#include "policies/model/evidence.h"
#include "server/input/manifest.h"

namespace ownerguard {

// The writes that stand for an object, where no review brings one. They refer to their arguments.

// With nothing before it.
Write writeOf(const Manifest& manifest, std::string ns, Lookup& kinds);
// As an audit judges it: an update that brings all of it.
Write storedWriteOf(const Manifest& manifest, std::string ns, Lookup& kinds, const Survey& survey);
// The same, for one that was looked up whole.
Write storedWriteOf(const StoredObject& whole, Evidence& evidence);

}  // namespace ownerguard
