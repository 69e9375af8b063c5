#include "server/http/port.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <memory>
#include <system_error>
#include <thread>

#include "base/input_error.h"

namespace ownerguard {
namespace {

void setOption(int socket, int level, int name, int value) { ::setsockopt(socket, level, name, &value, sizeof value); }

int portOf(int socket) {
  // The port is in the same place for both families.
  sockaddr_in6 address{};
  socklen_t size = sizeof address;
  ::getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin6_port);
}

}  // namespace

Port::Port(Address address) : address_(std::move(address)) {
  int error = bind(address_.host.empty() ? "::" : address_.host);
  if (address_.host.empty() && error != 0 && error != EADDRINUSE) {
    error = bind("0.0.0.0");
  }
  if (error != 0) {
    throw InputError("cannot listen on " + address_.text() + ": " + std::generic_category().message(error));
  }
  address_.port = portOf(socket_);
}

Port::~Port() { ::close(socket_); }

int Port::bind(const std::string& host) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* first = nullptr;
  int error = EADDRNOTAVAIL;
  if (::getaddrinfo(host.c_str(), std::to_string(address_.port).c_str(), &hints, &first) != 0) {
    return error;
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owned(first, ::freeaddrinfo);
  for (const addrinfo* entry = first; entry != nullptr && error != EADDRINUSE; entry = entry->ai_next) {
    const int socket = ::socket(entry->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (socket < 0) {
      error = errno;
      continue;
    }
    setOption(socket, SOL_SOCKET, SO_REUSEADDR, 1);
    setOption(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    // Connections inherit it. Otherwise an answer can wait 40 ms for an acknowledgement.
    setOption(socket, IPPROTO_TCP, TCP_NODELAY, 1);
    if (::bind(socket, entry->ai_addr, entry->ai_addrlen) == 0 && ::listen(socket, SOMAXCONN) == 0) {
      socket_ = socket;
      return 0;
    }
    error = errno;
    ::close(socket);
  }
  return error;
}

std::optional<int> Port::accept() {
  while (!isShut_) {
    if (const int socket = ::accept4(socket_, nullptr, nullptr, SOCK_CLOEXEC); socket >= 0) {
      return socket;
    }
    // Every error here passes, such as running out of descriptors.
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return {};
}

void Port::shut() {
  isShut_ = true;
  ::shutdown(socket_, SHUT_RDWR);
}

}  // namespace ownerguard
