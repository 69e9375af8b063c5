#include "server/http/request_reader.h"

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include <array>

namespace ownerguard {
namespace {

namespace http = boost::beast::http;

std::string timeoutIn(std::string_view query) {
  for (const std::string_view name : {"?timeout=", "&timeout="}) {
    if (const std::size_t at = query.find(name); at != std::string_view::npos) {
      query.remove_prefix(at + name.size());
      return std::string(query.substr(0, query.find('&')));
    }
  }
  return "";
}

}  // namespace

class RequestReader::Parser : public http::request_parser<http::string_body> {};

RequestReader::RequestReader(Channel& channel, const Limits& limits) : channel_(channel), limits_(limits) {}

RequestReader::~RequestReader() = default;

bool RequestReader::receive() {
  std::array<char, 1024> piece;
  const std::size_t size = channel_.read(piece.data(), piece.size());
  unread_.append(piece.data(), size);
  return size > 0;
}

bool RequestReader::hasRequest() {
  parser_.reset();
  return !unread_.empty() || receive();
}

void RequestReader::parseSome() {
  boost::beast::error_code error;
  unread_.erase(0, parser_->put(boost::asio::buffer(unread_), error));
  // The second catches a chunk's header that never ends.
  if (error == http::error::header_limit || (error == http::error::need_more && unread_.size() > limits_.headerBytes)) {
    throw Failure{Refusal::headerSize};
  }
  if (error == http::error::body_limit) {
    throw Failure{Refusal::bodySize};
  }
  if (error && (error != http::error::need_more || !receive())) {
    throw Failure();
  }
}

RequestHead RequestReader::readHead() {
  parser_ = std::make_unique<Parser>();
  parser_->header_limit(static_cast<std::uint32_t>(limits_.headerBytes));
  parser_->body_limit(limits_.bodyBytes);
  while (!parser_->is_header_done()) {
    parseSome();
  }
  const auto& request = parser_->get();
  const std::string_view target = request.target();
  return {.method = request.method_string(),
          .path = std::string(target.substr(0, target.find('?'))),
          .timeout = timeoutIn(target),
          .length = parser_->chunked() ? std::nullopt : std::optional(parser_->content_length().value_or(0)),
          .isEncoded = request.contains(http::field::content_encoding),
          .awaitsContinue = request.contains(http::field::expect),
          .keepsAlive = parser_->keep_alive() && request.version() == 11};
}

PaddedText RequestReader::readBody(const std::function<bool(std::size_t)>& hasRoom) {
  if (parser_->chunked()) {
    while (!parser_->is_done()) {
      if (unread_.empty() && !receive()) {
        throw Failure();
      }
      parseSome();
      if (!hasRoom(parser_->get().body().size())) {
        throw Failure{Refusal::bytesInFlight};
      }
    }
    return PaddedText(parser_->release().body());
  }
  // Past the parser, which would only copy it.
  const std::size_t length = parser_->content_length().value_or(0);
  PaddedText body(length);
  std::size_t filled = unread_.copy(body.data(), length);
  unread_.erase(0, filled);
  while (filled < length) {
    const std::size_t size = channel_.read(body.data() + filled, length - filled);
    if (size == 0) {
      throw Failure();
    }
    filled += size;
  }
  return body;
}

}  // namespace ownerguard
