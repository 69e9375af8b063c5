#include "policies/model/finding.h"

#include <array>

namespace ownerguard {

std::string_view nameOf(Mode mode) {
  constexpr std::array<std::string_view, 4> kNames{"off", "audit", "warn", "deny"};
  return kNames.at(static_cast<std::size_t>(mode));
}

std::optional<Mode> parseMode(std::string_view name) {
  for (const Mode mode : {Mode::off, Mode::audit, Mode::warn, Mode::deny}) {
    if (nameOf(mode) == name) {
      return mode;
    }
  }
  return {};
}

}  // namespace ownerguard
