#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ownerguard {

using Clock = std::chrono::steady_clock;
using Instant = Clock::time_point;

// An RFC 3339 time in Unix seconds. A fraction is dropped, as it is by any client that uses Kubernetes' own time type.
std::optional<std::int64_t> parseTimestamp(std::string_view text);
std::string formatTimestamp(std::int64_t seconds);

// A duration as Go and Kubernetes write it, such as 500ms, 1.5s or 1h30m.
std::optional<double> secondsIn(std::string_view duration);
// Such as 72h or 1h30m.
std::string formatDuration(std::int64_t seconds);

}  // namespace ownerguard
