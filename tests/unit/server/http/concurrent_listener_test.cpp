#include <arpa/inet.h>
#include <doctest/doctest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <semaphore>

#include "server/http/listener.h"

namespace ownerguard::test {
namespace {

using namespace std::chrono_literals;

class Caller {
 public:
  Caller(const Listener& listener, const std::string& text) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(listener.address().port);
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    const timeval limiter{20, 0};
    ::setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &limiter, sizeof limiter);
    REQUIRE(::connect(socket_, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0);
    send(text);
  }
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;
  ~Caller() { ::close(socket_); }

  void send(const std::string& text) const { ::send(socket_, text.data(), text.size(), MSG_NOSIGNAL); }

  // Up to the end of the connection, or of `ending`.
  std::string read(std::string_view ending = "never") const {
    std::string text;
    for (char byte = 0; !text.ends_with(ending) && ::recv(socket_, &byte, 1, 0) == 1;) {
      text += byte;
    }
    return text;
  }

  std::string status() const { return (read("\r\n\r\n") + "HTTP/1.1 EOF").substr(9, 3); }

 private:
  int socket_ = ::socket(AF_INET, SOCK_STREAM, 0);
};

std::string head(std::size_t length, const std::string& path = "/echo", const std::string& headers = "") {
  return "POST " + path + " HTTP/1.1\r\n" + headers + "Content-Length: " + std::to_string(length) + "\r\n\r\n";
}

const std::string kChunked = "POST /echo HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";

struct Served {
  std::counting_semaphore<> entered{0};
  std::counting_semaphore<> released{0};
  Listener listener;

  explicit Served(const Limits& limits) : listener({"127.0.0.1", 0}, {.limits = limits}) {
    listener.post("/echo", [](const HttpRequest& request) {
      return HttpResponse{200, std::string(request.timeout) + '<' + std::string(request.body.view()) + '>'};
    });
    listener.post("/hold", [this](const HttpRequest&) {
      entered.release();
      return HttpResponse{released.try_acquire_for(20s) ? 200 : 500};
    });
    listener.post("/throw", [](const HttpRequest&) -> HttpResponse { throw std::runtime_error("on purpose"); });
    listener.start();
  }

  std::string status(const std::string& request) const { return Caller(listener, request).status(); }
};

TEST_CASE("requests are read however they are cut up, and one after another") {
  const Served served({});
  const Caller caller(served.listener,
                      head(1, "/echo?a=b&timeout=3s") + "a" + kChunked + "1\r\nb\r\n2\r\ncd\r\n0\r\n\r\n");
  CHECK(caller.read(">").ends_with("\r\n\r\n3s<a>"));
  CHECK(caller.read(">").ends_with("<bcd>"));
  for (const char byte : head(2, "/echo", "Expect: 100-continue\r\n")) {
    caller.send({byte});
  }
  CHECK(caller.status() == "100");
  caller.send("ef");
  CHECK(caller.read(">").ends_with("<ef>"));
}

TEST_CASE("what breaks a limit or the protocol is refused with its reason") {
  const Served served({.bodyBytes = 100, .headerBytes = 2000});
  CHECK(served.status(head(100) + std::string(100, 'x')) == "200");
  CHECK(served.status(head(101)) == "413");
  CHECK(served.status(kChunked + "65\r\n" + std::string(101, 'x')) == "413");
  CHECK(served.status(head(0, "/echo", "A: " + std::string(1500, 'x') + "\r\n")) == "200");
  CHECK(served.status(head(0, "/echo", "A: " + std::string(2500, 'x') + "\r\n")) == "431");
  CHECK(served.status(kChunked + "1;" + std::string(4000, 'x')) == "431");
  CHECK(served.status(head(0, "/echo", "Content-Length: 5\r\n")) == "400");
  CHECK(served.status(head(0, "/echo", "Content-Encoding: gzip\r\n")) == "400");
  CHECK(served.status("hello\r\n\r\n") == "400");
  CHECK(served.status(head(0, "/other")) == "404");
  CHECK(served.status(head(0, "/throw")) == "500");
}

TEST_CASE("a sender that stalls is refused, and an idle connection is closed") {
  const Served served({.transferTime = 100ms, .idleTime = 100ms});
  CHECK(served.status("POST /ec") == "408");
  CHECK(served.status(head(10) + "half") == "408");
  CHECK(served.status("") == "EOF");
}

TEST_CASE("large bodies that use up their room leave room for small ones") {
  Served served({.largeBytesInFlight = 100, .smallBytesInFlight = 10, .smallBodyBytes = 10, .waitForRoom = 20ms});
  const Caller holder(served.listener, head(100, "/hold") + std::string(100, 'x'));
  const Caller stalled(served.listener, head(10));
  REQUIRE(served.entered.try_acquire_for(20s));
  CHECK(served.status(head(11)) == "503");
  CHECK(served.status(kChunked + "1\r\nx\r\n0\r\n\r\n") == "503");
  CHECK(served.status(head(10) + std::string(10, 'x')) == "200");
  served.released.release();
  CHECK(holder.status() == "200");
  CHECK(served.status(head(11) + std::string(11, 'x')) == "200");
}

TEST_CASE("a new connection takes the place of an idle one, and never of a busy one") {
  Served served({.connections = 2});
  const Caller busy(served.listener, head(0, "/hold"));
  REQUIRE(served.entered.try_acquire_for(20s));
  const Caller idle(served.listener, "");
  const Caller newer(served.listener, head(0, "/hold"));
  REQUIRE(served.entered.try_acquire_for(20s));
  CHECK(idle.status() == "EOF");
  CHECK(served.status(head(0)) == "EOF");
  served.released.release(2);
  CHECK(busy.status() == "200");
  CHECK(newer.status() == "200");
}

TEST_CASE("the connection that makes room is the longest idle, and not the one that has just opened") {
  const Served served({.connections = 2});
  const Caller oldest(served.listener, head(0));
  REQUIRE(oldest.read(">").ends_with("<>"));
  std::this_thread::sleep_for(200ms);
  const Caller opening(served.listener, "");
  CHECK(served.status(head(0)) == "200");
  opening.send(head(0));
  CHECK(opening.status() == "200");
}

TEST_CASE("stopping waits for the requests under way") {
  std::counting_semaphore<> entered(0);
  auto listener = std::make_unique<Listener>(Address{"127.0.0.1", 0}, Listener::Options());
  listener->post("/hold", [&](const HttpRequest&) {
    entered.release();
    std::this_thread::sleep_for(100ms);
    return HttpResponse{200, "done"};
  });
  listener->start();
  const Caller idle(*listener, "");
  const Caller busy(*listener, head(0, "/hold"));
  REQUIRE(entered.try_acquire_for(20s));
  listener.reset();
  CHECK(busy.read().ends_with("done"));
}

}  // namespace
}  // namespace ownerguard::test
