#include "server/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>

#include "policies/model/text.h"

namespace ownerguard {

void log(Level level, std::string_view message, const LogFields& fields) {
  static const auto kLogger = [] {
    auto logger = std::make_shared<spdlog::logger>("ownerguard", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    logger->set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})", spdlog::pattern_time_type::utc);
    return logger;
  }();
  std::string line;
  line.reserve(1000);
  line.append("\"msg\":").append(jsonString(message));
  for (const auto& [key, value] : fields) {
    if (!value.empty()) {
      line.append(",\"").append(key).append("\":").append(jsonString(value));
    }
  }
  constexpr std::array kLevels{spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  kLogger->log(kLevels.at(static_cast<std::size_t>(level)), spdlog::string_view_t(line));
}

}  // namespace ownerguard
