#include "server/http/listener.h"

#include <fmt/format.h>

#include "server/telemetry/log.h"

namespace ownerguard {
namespace {

constexpr std::chrono::seconds kLingerTime{1};

std::string_view phraseOf(int status) {
  static const std::map<int, std::string_view> kPhrases{{200, "OK"},
                                                        {400, "Bad Request"},
                                                        {404, "Not Found"},
                                                        {408, "Request Timeout"},
                                                        {413, "Payload Too Large"},
                                                        {431, "Request Header Fields Too Large"},
                                                        {500, "Internal Server Error"},
                                                        {503, "Service Unavailable"}};
  return kPhrases.at(status);
}

// Never a denial: the API server applies the failure policy to a 500.
HttpResponse call(const Listener::Handler& handler, const RequestHead& head, const HttpRequest& request) try {
  return handler(request);
} catch (const std::exception& error) {
  log(Level::error, "internal error", {{"path", head.path}, {"error", error.what()}});
  return {500, "ownerguard: internal error\n"};
}

}  // namespace

Listener::~Listener() {
  drain();
  port_.shut();
}

void Listener::get(const std::string& path, const std::function<HttpResponse()>& handler) {
  routes_["GET"][path] = routes_["HEAD"][path] = [handler](const HttpRequest&) { return handler(); };
}

void Listener::start() {
  acceptor_ = std::jthread([this] {
    while (const std::optional<int> socket = port_.accept()) {
      if (!peers_.add(*socket)) {
        options_.onRefusal(Refusal::connections, fmt::format("{} connections are busy", options_.limits.connections));
      }
    }
  });
}

void Listener::converse(Peer& peer) try {
  const Limits& limits = options_.limits;
  Channel channel(peer.socket());
  peer.idleFor(limits.transferTime);
  RequestReader reader(channel, limits);
  for (bool staysOpen = !options_.secure || shakeHands(peer, channel); staysOpen;) {
    peer.idleFor(limits.idleTime);
    if (!reader.hasRequest()) {
      return;
    }
    const auto [response, keepsAlive, hasBody] = serveRequest(peer, channel, reader);
    staysOpen = keepsAlive && !draining_ && !peer.isLate();
    peer.busyUntil(Clock::now() + limits.transferTime);
    if (!channel.write(fmt::format("HTTP/1.1 {} {}\r\n{}Content-Type: {}\r\nContent-Length: {}\r\n\r\n{}",
                                   response.status, phraseOf(response.status), staysOpen ? "" : "Connection: close\r\n",
                                   response.contentType, response.body.size(),
                                   hasBody ? std::string_view(response.body) : ""))) {
      return;
    }
  }
  peer.busyUntil(Clock::now() + kLingerTime);
  channel.linger([&] { return peer.isLate(); });
} catch (const std::exception& error) {
  log(Level::error, "internal error", {{"error", error.what()}});
}

bool Listener::shakeHands(Peer& peer, Channel& channel) const {
  const TlsContext context = tls_.get();
  std::string failure = "there is no certificate to serve yet";
  if (context && channel.handshake(context, failure)) {
    return true;
  }
  if (peer.isLate()) {
    options_.onRefusal(Refusal::slowSender, "the TLS handshake did not end in time");
  } else if (!failure.empty()) {
    options_.onRefusal(Refusal::handshake, failure);
  }
  return false;
}

Listener::Answer Listener::serveRequest(Peer& peer, Channel& channel, RequestReader& reader) try {
  const Limits& limits = options_.limits;
  const Instant arrived = Clock::now();
  peer.busyUntil(arrived + limits.transferTime);
  const RequestHead head = reader.readHead();
  const auto paths = routes_.find(head.method);
  if (paths == routes_.end() || !paths->second.contains(head.path)) {
    return {.response = {404, "ownerguard: no such route\n"}, .hasBody = head.method != "HEAD"};
  }
  if (head.isEncoded) {
    return {{400, "ownerguard: the body must be plain JSON, with no Content-Encoding\n"}};
  }

  // A small body is counted once it is here, so that senders who never finish cannot starve ordinary reviews.
  const bool isSmall = head.length && *head.length <= limits.smallBodyBytes;
  ByteBudget::Share share(isSmall ? smallBodies_ : largeBodies_);
  if (!isSmall && !share.growTo(head.length.value_or(0), arrived + limits.waitForRoom)) {
    return {refuse(Refusal::bytesInFlight)};
  }
  if (head.awaitsContinue) {
    channel.write("HTTP/1.1 100 Continue\r\n\r\n");
  }
  // One in chunks does not wait for room: two that each held half of it would wait for each other.
  const PaddedText body = reader.readBody([&](std::size_t size) { return share.growTo(size, arrived); });
  if (!share.growTo(body.view().size(), arrived + limits.waitForRoom)) {
    return {refuse(Refusal::bytesInFlight)};
  }
  peer.busyUntil(Instant::max());
  return {call(paths->second.at(head.path), head, {body, head.timeout, arrived}), head.keepsAlive,
          head.method != "HEAD"};
} catch (const RequestReader::Failure& failure) {
  if (failure.breach || peer.isLate()) {
    return {refuse(failure.breach.value_or(Refusal::slowSender))};
  }
  return {{400, "ownerguard: the HTTP request is malformed or cut off\n"}};
}

HttpResponse Listener::refuse(Refusal refusal) const {
  const Limits& limits = options_.limits;
  std::pair answer{503, std::string("too many request bodies are being read or judged")};
  if (refusal == Refusal::bodySize) {
    answer = {413, fmt::format("the body is larger than {} MiB", limits.bodyBytes >> 20U)};
  } else if (refusal == Refusal::headerSize) {
    answer = {431, fmt::format("the headers are larger than {} KiB", limits.headerBytes >> 10U)};
  } else if (refusal == Refusal::slowSender) {
    answer = {408, fmt::format("the request did not arrive within {} ms", limits.transferTime.count())};
  }
  options_.onRefusal(refusal, answer.second);
  return {answer.first, "ownerguard: " + answer.second + '\n'};
}

}  // namespace ownerguard
