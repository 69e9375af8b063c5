#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/yaml.h"
#include "base/text_stream.h"

namespace ownerguard {

// One top-level object, or one item of a top-level list. `list` holds its kind, where the item has none.
using JsonVisitor = std::function<void(const Document& object, int line, Value list)>;

// Visits the objects in a stream of JSON one at a time, so that a dump of any size takes little memory. From the first
// document that is not JSON, returns the rest for a YAML parser, with its lines in place. Throws InputError.
std::optional<Source> splitJson(TextStream& stream, const JsonVisitor& visit);

}  // namespace ownerguard
