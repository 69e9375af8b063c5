#pragma once

#include <nlohmann/json.hpp>

#include <string>

#include "base/text.h"
#include "base/value.h"

namespace ownerguard {

// For JSON that is built. What is only read is a Value.
using Json = nlohmann::ordered_json;

// Bytes that are not UTF-8, as a file's name may hold, are replaced.
inline std::string textOf(const Json& json, int indent = -1) {
  return withControlsEscaped(json.dump(indent, ' ', false, Json::error_handler_t::replace));
}
inline Document documentOf(const Json& json) { return Document::parse(textOf(json)); }
inline Json jsonOf(Value value) { return Json::parse(value.json()); }

}  // namespace ownerguard
