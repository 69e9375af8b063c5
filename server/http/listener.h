#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <thread>

#include "base/shared_slot.h"
#include "server/http/byte_budget.h"
#include "server/http/peers.h"
#include "server/http/port.h"
#include "server/http/request_reader.h"

namespace ownerguard {

struct HttpRequest {
  const PaddedText& body;
  std::string_view timeout;  // The query parameter.
  Instant arrived;           // When its first byte did.
};

struct HttpResponse {
  int status = 200;
  std::string body{};
  const char* contentType = "text/plain; charset=utf-8";
};

// One HTTP or HTTPS port. Handlers run on many threads at once; one that throws is a 500.
class Listener {
 public:
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  struct Options {
    bool secure = false;  // It then drops connections until it has a TlsContext.
    Limits limits{};
    std::function<void(Refusal, std::string_view detail)> onRefusal = [](Refusal, std::string_view) {};
  };

  // Binds at once, so that a port in use stops start-up. An empty host means every address. Throws InputError.
  Listener(Address address, Options options) : options_(std::move(options)), port_(std::move(address)) {}
  // Stops accepting, and waits for the requests under way.
  ~Listener();

  // Only before start().
  void get(const std::string& path, const std::function<HttpResponse()>& handler);
  void post(const std::string& path, Handler handler) { routes_["POST"][path] = std::move(handler); }
  void start();

  // These two are thread-safe.
  void setTls(TlsContext context) { tls_.set(std::move(context)); }
  // From now on every answer ends its connection, so that clients move to another server with no request lost.
  void drain() { draining_ = true; }

  // With the port that the system chose, where 0 was asked for.
  const Address& address() const { return port_.address(); }

 private:
  struct Answer {
    HttpResponse response;
    bool keepsAlive = false;
    bool hasBody = true;
  };

  void converse(Peer& peer);
  bool shakeHands(Peer& peer, Channel& channel) const;
  Answer serveRequest(Peer& peer, Channel& channel, RequestReader& reader);
  HttpResponse refuse(Refusal refusal) const;

  const Options options_;
  Port port_;
  std::map<std::string, std::map<std::string, Handler>> routes_;  // By method and path.
  SharedSlot<ssl_ctx_st> tls_;
  std::atomic<bool> draining_ = false;
  ByteBudget smallBodies_{options_.limits.smallBytesInFlight};
  ByteBudget largeBodies_{options_.limits.largeBytesInFlight};
  Peers peers_{options_.limits.connections, [this](Peer& peer) { converse(peer); }};
  std::jthread acceptor_;
};

}  // namespace ownerguard
