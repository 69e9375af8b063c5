#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "server/http/tls.h"

struct ssl_st;

namespace ownerguard {

// Blocking reads and writes on a socket that it does not own, plain or through TLS. For one thread.
class Channel {
 public:
  explicit Channel(int socket);

  // False where it fails. `failure` stays empty for a client that left without a word, as a TCP probe does.
  bool handshake(const TlsContext& context, std::string& failure);

  // At least one byte, or 0 at the end of the input.
  std::size_t read(char* data, std::size_t size);
  bool write(std::string_view data);

  // Ends the output, and drops input until the client closes: closing on unread input would reset the connection, and
  // the client might never see why.
  void linger(const std::function<bool()>& isOver);

 private:
  int socket_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_;
};

}  // namespace ownerguard
