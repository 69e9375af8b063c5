#include <arpa/inet.h>

#include <array>
#include <sstream>

#include "base/environment.h"
#include "base/text.h"
#include "server/kube/access.h"

namespace ownerguard {
namespace {

std::string inEitherCase(const char* name) {
  const std::string value = environment(name);
  return value.empty() ? environment(lowerCase(name).c_str()) : value;
}

bool isInNetwork(const std::string& host, const std::string& network, std::int64_t bits) {
  const int family = host.find(':') == std::string::npos ? AF_INET : AF_INET6;
  std::array<unsigned char, 16> address{};
  std::array<unsigned char, 16> prefix{};
  bool isIn = inet_pton(family, host.c_str(), address.data()) == 1 &&
              inet_pton(family, network.c_str(), prefix.data()) == 1 && bits >= 0 && bits <= 128;
  for (std::int64_t bit = 0; isIn && bit < bits; ++bit) {
    isIn = ((address.at(bit / 8) ^ prefix.at(bit / 8)) & (0x80U >> (bit % 8))) == 0;
  }
  return isIn;
}

// An entry is `*`, a network, or an address or domain with or without a port. A leading dot means subdomains only.
bool covers(std::string entry, const Address& server) {
  std::erase(entry, ' ');
  if (const std::size_t slash = entry.find('/'); slash != std::string::npos) {
    return isInNetwork(server.host, entry.substr(0, slash), parseInteger(entry.substr(slash + 1)).value_or(-1));
  }
  const std::string host = lowerCase(server.host);
  const auto isNamed = [&](const std::string& name) {
    const std::string domain = entry.starts_with("*.") ? entry.substr(1) : entry;
    return name == domain || name.ends_with(domain.starts_with('.') ? domain : '.' + domain);
  };
  return entry == "*" || (!entry.empty() && (isNamed(host) || isNamed(Address{host, server.port}.text())));
}

}  // namespace

std::string proxyFromEnvironment(const Url& server) {
  std::istringstream entries(lowerCase(inEitherCase("NO_PROXY")));
  bool isDirect = server.address.isLoopback();
  for (std::string entry; !isDirect && std::getline(entries, entry, ',');) {
    isDirect = covers(entry, server.address);
  }
  return isDirect ? "" : inEitherCase(server.secure ? "HTTPS_PROXY" : "HTTP_PROXY");
}

}  // namespace ownerguard
