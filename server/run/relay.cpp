#include "server/run/relay.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

namespace ownerguard {
namespace {

void copyAll(int from, int to) {
  std::array<char, 32UL << 10U> buffer{};
  // On a blocking socket, and with no signal handlers, a send takes all or fails.
  for (ssize_t size = 0; (size = recv(from, buffer.data(), buffer.size(), 0)) > 0;) {
    if (send(to, buffer.data(), size, MSG_NOSIGNAL) != size) {
      break;
    }
  }
  shutdown(to, SHUT_RDWR);
}

void carry(int client, int toPort) {
  const int server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int on = 1;
  setsockopt(server, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(toPort), .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
  if (connect(server, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) {
    const std::jthread back(copyAll, server, client);
    copyAll(client, server);
  }
  close(server);
  close(client);
}

}  // namespace

void Relay::open() {
  acceptor_ = std::jthread([this] {
    while (const auto client = port_.accept()) {
      std::thread(carry, *client, toPort_).detach();
    }
  });
}

}  // namespace ownerguard
