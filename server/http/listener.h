#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include "certs/issue.h"
#include "server/address.h"
#include "server/clock.h"

namespace httplib {
class Server;
}

namespace ownerguard {

struct HttpRequest {
  std::string_view body;
  std::string timeout;  // The query parameter.
  Instant arrived;      // When the headers did.
};

struct HttpResponse {
  int status = 200;
  std::string body{};
  std::string contentType = "text/plain; charset=utf-8";
};

// One HTTP or HTTPS port. Handlers run on many threads at once; one that throws is a 500.
class Listener {
 public:
  // Binds at once, so that a port in use stops start-up. Throws InputError.
  Listener(Address address, const std::optional<certs::Bundle>& tls);
  // Stops accepting, and waits for the requests under way.
  ~Listener();

  void get(const std::string& path, std::function<HttpResponse()> handler);
  void post(const std::string& path, std::function<HttpResponse(const HttpRequest&)> handler);
  void start();

  // With the port that the system chose, where 0 was asked for.
  const Address& address() const { return address_; }

 private:
  Address address_;
  std::unique_ptr<httplib::Server> server_;
  std::jthread acceptor_;
};

}  // namespace ownerguard
