#pragma once

#include <atomic>
#include <optional>

#include "base/address.h"

namespace ownerguard {

// A listening TCP socket.
class Port {
 public:
  // An empty host means every address. Throws InputError.
  explicit Port(Address address);
  Port(const Port&) = delete;
  Port& operator=(const Port&) = delete;
  ~Port();

  // With the port that the system chose, where 0 was asked for.
  const Address& address() const { return address_; }

  // Waits for a connection, whose socket the caller then owns. Nothing once it is shut.
  std::optional<int> accept();
  // From any thread.
  void shut();

 private:
  // Returns the error number, or 0.
  int bind(const std::string& host);

  Address address_;
  int socket_ = -1;
  std::atomic<bool> isShut_ = false;
};

}  // namespace ownerguard
