#include "base/duration.h"

#include <charconv>
#include <map>
#include <memory>

namespace ownerguard {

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
