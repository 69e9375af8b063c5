#include "server/http/channel.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "certs/openssl.h"

namespace ownerguard {
namespace {

template <typename Call>
std::size_t uninterrupted(Call call) {
  ssize_t size = 0;
  do {
    size = call();
  } while (size < 0 && errno == EINTR);
  return size < 0 ? 0 : static_cast<std::size_t>(size);
}

}  // namespace

Channel::Channel(int socket) : socket_(socket), tls_(nullptr, SSL_free) {}

bool Channel::handshake(const TlsContext& context, std::string& failure) {
  tls_.reset(SSL_new(context.get()));
  if (tls_ && SSL_set_fd(tls_.get(), socket_) == 1 && SSL_accept(tls_.get()) == 1) {
    return true;
  }
  failure = ERR_GET_LIB(ERR_peek_error()) == ERR_LIB_SSL ? certs::openssl::takeError() : "";
  return false;
}

std::size_t Channel::read(char* data, std::size_t size) {
  if (!tls_) {
    return uninterrupted([&] { return ::recv(socket_, data, size, 0); });
  }
  std::size_t received = 0;
  return SSL_read_ex(tls_.get(), data, size, &received) == 1 ? received : 0;
}

bool Channel::write(std::string_view data) {
  std::size_t sent = 0;
  if (tls_) {
    return SSL_write_ex(tls_.get(), data.data(), data.size(), &sent) == 1;
  }
  do {
    sent = uninterrupted([&] { return ::send(socket_, data.data(), data.size(), MSG_NOSIGNAL); });
    data.remove_prefix(sent);
  } while (sent > 0 && !data.empty());
  return data.empty();
}

void Channel::linger(const std::function<bool()>& isOver) {
  if (tls_ && SSL_is_init_finished(tls_.get()) == 1) {
    SSL_shutdown(tls_.get());
  }
  ::shutdown(socket_, SHUT_WR);
  std::array<char, 16384> dropped;
  while (!isOver() && uninterrupted([&] { return ::recv(socket_, dropped.data(), dropped.size(), 0); }) > 0) {
  }
}

}  // namespace ownerguard
