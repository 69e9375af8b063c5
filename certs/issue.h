#pragma once

#include <string>
#include <vector>

namespace ownerguard::certs {

// All PEM.
struct Bundle {
  std::string certificate{};
  std::string key{};
  std::string ca{};
};

// A new CA and a serving certificate from it, for these DNS names and IP addresses. The CA's key is discarded.
// Throws std::runtime_error.
Bundle issue(const std::vector<std::string>& hosts);

// Why the certificate and key cannot be served together, or "" if they can.
std::string findProblem(const Bundle& bundle);

}  // namespace ownerguard::certs
