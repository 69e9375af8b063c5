#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "server/address.h"
#include "server/clock.h"
#include "server/http/limits.h"
#include "server/http/tls.h"

namespace ownerguard {

struct HttpRequest {
  const std::string& body;
  std::string timeout;  // The query parameter.
  Instant arrived;      // When its first byte did.
};

struct HttpResponse {
  int status = 200;
  std::string body{};
  const char* contentType = "text/plain; charset=utf-8";
};

// One HTTP or HTTPS port. Handlers run on many threads at once; one that throws is a 500.
class Listener {
 public:
  struct Options {
    bool secure = false;  // It then drops connections until it has a TlsContext.
    Limits limits{};
    std::function<void(Refusal, std::string_view detail)> onRefusal = [](Refusal, std::string_view) {};
  };

  // Binds at once, so that a port in use stops start-up. An empty host means every address. Throws InputError.
  Listener(Address address, Options options);
  // Stops accepting, and waits for the requests under way.
  ~Listener();

  // Only before start().
  void get(const std::string& path, std::function<HttpResponse()> handler);
  void post(const std::string& path, std::function<HttpResponse(const HttpRequest&)> handler);
  void start();

  // These two are thread-safe.
  void setTls(TlsContext context);
  // From now on every answer ends its connection, so that clients move to another server with no request lost.
  void drain();

  // With the port that the system chose, where 0 was asked for.
  const Address& address() const { return address_; }

 private:
  class Server;

  Address address_;
  std::unique_ptr<Server> server_;
};

}  // namespace ownerguard
