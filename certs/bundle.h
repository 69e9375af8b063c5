#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace ownerguard::certs {

using Time = std::chrono::sys_seconds;

inline Time now() { return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()); }

// In RFC 3339.
std::string toText(Time time);

// All PEM.
struct Bundle {
  std::string certificate{};  // The serving certificate, then any intermediates.
  std::string key{};
  std::string ca{};

  bool operator==(const Bundle&) const = default;
};

struct Certificate {
  std::string pem{};  // Encoded anew, so that equal certificates have equal text.
  std::string subject{};
  std::string issuer{};
  std::string fingerprint{};  // SHA-256, in hexadecimal.
  Time notBefore{};
  Time notAfter{};
  std::vector<std::string> hosts{};
};

// The certificates in a text. None if any is broken.
std::vector<Certificate> describe(const std::string& pem);

// Why the certificate and key cannot be served together, or "" if they can.
std::string findProblem(const Bundle& bundle);

// Whether the certificate leads to one in `ca`, whatever their dates.
bool isIssuedByItsCa(const Bundle& bundle);

// What a client has to trust: the CAs or, where they are absent or did not issue it, the last of the chain.
std::vector<Certificate> anchorsOf(const Bundle& bundle);

// When the serving certificate expires. Long ago, where there is none.
Time expiryOf(const Bundle& bundle);

// Whether the serving certificate is valid for all these DNS names and IP addresses.
bool covers(const Bundle& bundle, const std::vector<std::string>& hosts);

}  // namespace ownerguard::certs
