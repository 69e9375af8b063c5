#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ownerguard {

std::string encodeBase64(std::string_view bytes);

// Skips white space. Nothing where the text is not base64.
std::optional<std::string> decodeBase64(std::string text);

}  // namespace ownerguard
