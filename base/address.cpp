#include "base/address.h"

#include <arpa/inet.h>

#include "base/input_error.h"
#include "base/text.h"

namespace ownerguard {

Address Address::parse(std::string_view text, std::optional<int> defaultPort) {
  const std::size_t colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) {
    host = host.substr(1, host.size() - 2);
  }
  const std::int64_t port =
      colon == std::string_view::npos ? defaultPort.value_or(-1) : parseInteger(text.substr(colon + 1)).value_or(-1);
  if (port < 0 || port > 65535 || host.find_first_of(bracketed ? "/ " : ":/ ") != std::string_view::npos) {
    throw InputError(inQuotes(text) + " is not HOST:PORT, such as 127.0.0.1:8443 or [::1]:8443");
  }
  return {std::string(host), static_cast<int>(port)};
}

std::string Address::text() const {
  return (host.find(':') == std::string::npos ? host : '[' + host + ']') + ':' + std::to_string(port);
}

bool Address::isLoopback() const {
  return host == "localhost" || host == "::1" || (host.starts_with("127.") && isIpAddress(host));
}

bool isIpAddress(const std::string& text) {
  in6_addr address{};
  return inet_pton(AF_INET, text.c_str(), &address) == 1 || inet_pton(AF_INET6, text.c_str(), &address) == 1;
}

}  // namespace ownerguard
