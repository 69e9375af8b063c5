#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ownerguard {

struct Address {
  std::string host{};  // An IPv6 address has no brackets.
  int port = 0;

  // `host:port`, `[::1]:port` or `:port`. Throws InputError.
  static Address parse(std::string_view text, std::optional<int> defaultPort = {});

  std::string text() const;
  bool isWildcard() const { return host.empty() || host == "0.0.0.0" || host == "::"; }
  bool isLoopback() const;
};

bool isIpAddress(const std::string& text);

}  // namespace ownerguard
