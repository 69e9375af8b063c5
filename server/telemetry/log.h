#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ownerguard {

enum class Level { info, warning, error };

using LogFields = std::vector<std::pair<std::string_view, std::string_view>>;

// Writes one JSON object on one line of standard error, leaving out empty fields. It never waits for the reader.
// Thread-safe.
void log(Level level, std::string_view message, const LogFields& fields = {});

// Logs a task's failure when it begins or changes, and its end. `last` keeps it from one call to the next.
void logChange(const std::string& task, std::string& last, const std::string& failure);

// Gives a reader that is behind a moment to take the lines that wait, and then tells it of those that were dropped.
// Returns how many were dropped since the last call. For one thread.
std::size_t catchUpLog();

}  // namespace ownerguard
