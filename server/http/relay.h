#pragma once

#include <thread>

#include "server/http/port.h"

namespace ownerguard {

// Passes TCP connections on to a port of 127.0.0.1. Until it is opened they wait.
class Relay {
 public:
  // Throws InputError.
  Relay(Address from, int toPort) : port_(std::move(from)), toPort_(toPort) {}
  // Connections under way last until either end closes them.
  ~Relay() { port_.shut(); }

  void open();

 private:
  Port port_;
  int toPort_;
  std::jthread acceptor_;
};

}  // namespace ownerguard
