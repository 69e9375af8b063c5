#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "base/address.h"

namespace ownerguard {

// A listening TCP socket.
class Port {
 public:
  // An empty host means every address. Throws InputError.
  explicit Port(Address address);
  ~Port();

  // With the port that the system chose, where 0 was asked for.
  const Address& address() const { return address_; }
  // Waits for a connection, whose socket the caller then owns. Nothing once it is shut.
  std::optional<int> accept();
  // From any thread.
  void shut();

 private:
  struct Acceptor;  // Asio's headers are slow to compile.

  Address address_;
  std::unique_ptr<Acceptor> acceptor_;
  std::atomic<bool> isShut_ = false;
};

}  // namespace ownerguard
