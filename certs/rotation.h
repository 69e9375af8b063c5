#pragma once

#include <string>
#include <vector>

#include "certs/bundle.h"

namespace ownerguard::certs {

// What replicas share. Each certificate has a CA of its own, so every renewal is a rotation of both.
struct Keyring {
  Bundle current{};
  Bundle next{};  // Empty, except while its CA is being made known to clients.

  bool operator==(const Keyring&) const = default;
};

struct Demand {
  std::vector<std::string> hosts{};
  std::chrono::seconds lifetime{};
  bool rotate = false;         // Even though nothing is due.
  bool nextIsTrusted = false;  // Every client has had the time to learn its CA.
};

// One step towards a current certificate that covers the hosts and has over a third of the lifetime left. Returns the
// same keyring where there is nothing to do. Replicas with different demands come to rest on one that suits them all.
Keyring advance(Keyring keyring, const Demand& demand, Time time);

}  // namespace ownerguard::certs
