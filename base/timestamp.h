#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace ownerguard {

// An RFC 3339 time in Unix seconds. A fraction is dropped, as it is by any client that uses Kubernetes' own time type.
std::optional<std::int64_t> parseTimestamp(std::string_view text);

}  // namespace ownerguard
