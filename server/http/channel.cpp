#include "server/http/channel.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

#include "certs/openssl.h"

namespace ownerguard {
namespace {

constexpr std::size_t kMaxDroppedBytes = 1UL << 20U;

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

bool Channel::hasInput() {
  if (unread_.empty()) {
    unread_ = {buffer_.data(), receive(buffer_.data(), buffer_.size())};
  }
  return !unread_.empty();
}

std::size_t Channel::read(char* data, std::size_t size) {
  if (unread_.empty() && size >= buffer_.size()) {
    return receive(data, size);
  }
  const std::size_t taken = hasInput() ? unread_.copy(data, size) : 0;
  unread_.remove_prefix(taken);
  return taken;
}

std::size_t Channel::receive(char* data, std::size_t size) {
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

void Channel::linger() {
  if (tls_ && SSL_is_init_finished(tls_.get()) == 1) {
    SSL_shutdown(tls_.get());
  }
  ::shutdown(socket_, SHUT_WR);
  for (std::size_t dropped = 0, size = 1; size > 0 && dropped < kMaxDroppedBytes; dropped += size) {
    size = uninterrupted([&] { return ::recv(socket_, buffer_.data(), buffer_.size(), 0); });
  }
}

}  // namespace ownerguard
