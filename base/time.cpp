#include "base/time.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <memory>
#include <numeric>

namespace ownerguard {
namespace {

// In `shape`, 0 stands for any digit.
bool hasShape(std::string_view text, std::string_view shape) {
  return std::ranges::equal(text, shape, [](char letter, char wanted) {
    return wanted == '0' ? letter >= '0' && letter <= '9' : letter == wanted;
  });
}

// For digits that a shape has vouched for.
int numberAt(std::string_view text, std::size_t position, std::size_t length = 2) {
  const std::string_view digits = text.substr(position, length);
  return std::accumulate(digits.begin(), digits.end(), 0,
                         [](int sum, char digit) { return (sum * 10) + (digit - '0'); });
}

}  // namespace

std::optional<std::int64_t> parseTimestamp(std::string_view text) {
  using namespace std::chrono;
  constexpr std::string_view kShape = "0000-00-00T00:00:00";
  if (!hasShape(text.substr(0, kShape.size()), kShape)) {
    return {};
  }
  std::string_view zone = text.substr(kShape.size());
  if (zone.starts_with('.')) {
    zone.remove_prefix(std::min(zone.find_first_not_of("0123456789", 1), zone.size()));
  }
  minutes offset{0};
  if (hasShape(zone, "+00:00") || hasShape(zone, "-00:00")) {
    offset = (hours(numberAt(zone, 1)) + minutes(numberAt(zone, 4))) * (zone.front() == '-' ? -1 : 1);
  } else if (zone != "Z") {
    return {};
  }
  const year_month_day date = year(numberAt(text, 0, 4)) / numberAt(text, 5) / numberAt(text, 8);
  const hours hour(numberAt(text, 11));
  const minutes minute(numberAt(text, 14));
  const seconds second(numberAt(text, 17));
  if (!date.ok() || hour >= 24h || minute >= 60min || second > 60s) {
    return {};
  }
  return (sys_days(date) + hour + minute + second - offset).time_since_epoch().count();
}

std::string formatTimestamp(std::int64_t seconds) { return fmt::format("{:%FT%TZ}", fmt::gmtime(seconds)); }

std::string formatDuration(std::int64_t seconds) {
  const auto part = [](std::int64_t count, char unit) { return count == 0 ? "" : std::to_string(count) + unit; };
  return seconds == 0 ? "0s" : part(seconds / 3600, 'h') + part(seconds / 60 % 60, 'm') + part(seconds % 60, 's');
}

std::optional<double> secondsIn(std::string_view duration) {
  static const std::map<std::string_view, double> kUnits{{"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}};
  double seconds = 0;
  do {
    double amount = 0;
    const char* const first = std::to_address(duration.begin());
    const auto [end, error] = std::from_chars(first, first + duration.size(), amount, std::chars_format::fixed);
    duration.remove_prefix(end - first);
    const auto unit = kUnits.find(duration.substr(0, duration.find_first_of("0123456789.")));
    if (error != std::errc() || unit == kUnits.end() || !(amount >= 0)) {
      return {};
    }
    seconds += amount * unit->second;
    duration.remove_prefix(unit->first.size());
  } while (!duration.empty());
  return seconds;
}

}  // namespace ownerguard
