#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/padded_text.h"
#include "server/http/channel.h"
#include "server/http/limits.h"

namespace ownerguard {

struct RequestHead {
  std::string method{};
  std::string path{};
  std::string timeout{};                // The query parameter.
  std::optional<std::size_t> length{};  // Of the body. Unset where it comes in chunks.
  bool isEncoded = false;
  bool awaitsContinue = false;
  bool keepsAlive = false;
};

// Reads the HTTP/1 requests of one connection.
class RequestReader {
 public:
  // Thrown where a request cannot be read. The connection is then of no further use.
  struct Failure {
    std::optional<Refusal> breach{};  // Unset where it is malformed or cut off.
  };

  RequestReader(Channel& channel, const Limits& limits);
  ~RequestReader();

  // Waits for a request's first byte. False at the end of the input.
  bool hasRequest();
  RequestHead readHead();
  // Reading a body in chunks stops if `hasRoom` refuses its size so far.
  PaddedText readBody(const std::function<bool(std::size_t)>& hasRoom);

 private:
  class Parser;

  bool receive();
  void parseSome();

  Channel& channel_;
  const Limits& limits_;
  std::string unread_;
  std::unique_ptr<Parser> parser_;
};

}  // namespace ownerguard
