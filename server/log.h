#pragma once

#include <string_view>
#include <utility>
#include <vector>

namespace ownerguard {

enum class Level { info, warning, error };

using LogFields = std::vector<std::pair<std::string_view, std::string_view>>;

// Writes one JSON object on one line of standard error, leaving out empty fields. Thread-safe.
void log(Level level, std::string_view message, const LogFields& fields = {});

}  // namespace ownerguard
