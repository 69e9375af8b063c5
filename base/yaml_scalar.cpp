#include <algorithm>
#include <array>
#include <charconv>

#include "base/yaml.h"

namespace ownerguard {
namespace {

using Spellings = std::array<std::string_view, 11>;
constexpr Spellings kTrue{"y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"};
constexpr Spellings kFalse{"n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"};

template <typename Number, typename... Base>
bool readWhole(const std::string& text, Number& number, Base... base) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  return error == std::errc() && end == text.data() + text.size();
}

bool readInteger(const std::string& sign, const std::string& digits, std::int64_t& integer) {
  if (digits.size() < 2 || digits[0] != '0') {
    return readWhole(sign + digits, integer, 10);
  }
  for (const auto& [letters, base] : {std::pair{"xX", 16}, {"oO", 8}, {"bB", 2}}) {
    if (digits.find_first_of(letters) == 1) {
      return digits.find('-') == std::string::npos && readWhole(sign + digits.substr(2), integer, base);
    }
  }
  return readWhole(sign + digits, integer, 8);
}

}  // namespace

void typePlainScalar(YamlNode& node) {
  node.type = Value::Type::string;
  if (node.text.empty() || (node.text.size() > std::string_view("false").size() && node.text.front() > '9')) {
    return;
  }
  node.boolean = std::ranges::count(kTrue, node.text) > 0;
  if (node.boolean || std::ranges::count(kFalse, node.text) > 0) {
    node.type = Value::Type::boolean;
    return;
  }
  const bool hasSign = node.text.starts_with('-') || node.text.starts_with('+');
  const std::string sign = node.text.starts_with('-') ? "-" : "";
  std::string digits = node.text.substr(hasSign ? 1 : 0);
  if (digits.find_first_of("0123456789.") != 0) {
    return;
  }
  std::erase(digits, '_');
  if (readInteger(sign, digits, node.integer)) {
    node.type = Value::Type::integer;
  } else if (readWhole(sign + digits, node.real)) {
    node.type = Value::Type::real;
  }
}

}  // namespace ownerguard
