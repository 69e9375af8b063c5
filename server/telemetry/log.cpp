#include "server/telemetry/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>
#include <unistd.h>

#include <array>

#include "base/text.h"
#include "server/telemetry/backlog.h"

namespace ownerguard {
namespace {

using namespace std::chrono_literals;

// spdlog's asynchronous logger would wake a thread for every line, and wait for a stuck reader at exit.
class StandardError : public spdlog::sinks::base_sink<std::mutex> {
 public:
  ~StandardError() override { backlog.flush(1s); }

  Backlog backlog{STDERR_FILENO, 1UL << 20U};

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    line_.clear();
    formatter_->format(message, line_);
    backlog.add({line_.data(), line_.size()});
  }
  void flush_() override {}

  spdlog::memory_buf_t line_;
};

const std::shared_ptr<StandardError>& standardError() {
  static const auto kSink = std::make_shared<StandardError>();
  return kSink;
}

}  // namespace

void log(Level level, std::string_view message, const LogFields& fields) {
  static const auto kLogger = [] {
    auto logger = std::make_shared<spdlog::logger>("ownerguard", standardError());
    logger->set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})", spdlog::pattern_time_type::utc);
    return logger;
  }();
  std::string line;
  line.reserve(1000);
  appendJsonString(line.append("\"msg\":"), message);
  for (const auto& [key, value] : fields) {
    if (!value.empty()) {
      appendJsonString(line.append(",\"").append(key).append("\":"), value);
    }
  }
  constexpr std::array kLevels{spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  kLogger->log(kLevels.at(static_cast<std::size_t>(level)), spdlog::string_view_t(line));
}

void logChange(const std::string& task, std::string& last, const std::string& failure) {
  if (std::exchange(last, failure) != failure) {
    log(failure.empty() ? Level::info : Level::warning, task + (failure.empty() ? " recovered" : " failed"),
        {{"reason", failure}});
  }
}

std::size_t catchUpLog() {
  static std::size_t untold = 0;
  Backlog& backlog = standardError()->backlog;
  const bool isCaughtUp = backlog.flush(100ms);
  const std::size_t dropped = backlog.takeDropped();
  untold += dropped;
  if (isCaughtUp && untold > 0) {
    log(Level::warning, "log lines dropped", {{"count", std::to_string(std::exchange(untold, 0))}});
  }
  return dropped;
}

}  // namespace ownerguard
