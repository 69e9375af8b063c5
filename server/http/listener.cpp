// cpp-httplib accepts, parses and routes. The connection itself is ours: the library's loop cannot swap a certificate
// safely, bound a slow sender, or leave an idle connection asleep.

#include "server/http/listener.h"

#include <fmt/format.h>
#include <httplib.h>

#include <set>

#include "policies/model/input_error.h"
#include "policies/model/value.h"
#include "server/http/byte_budget.h"
#include "server/http/channel.h"
#include "server/http/peers.h"
#include "server/log.h"
#include "server/shared_slot.h"

namespace ownerguard {
namespace {

constexpr std::chrono::milliseconds kLingerTime{250};

// One request and its answer, within the limits on time and header size.
class Exchange : public httplib::Stream {
 public:
  Exchange(Peer& peer, Channel& channel, const Limits& limits)
      : peer_(peer), channel_(channel), limits_(limits), allowance_(limits.headerBytes) {
    peer_.busyUntil(began + limits_.transferTime);
  }

  // Only time bounds what is read of a body: one that is refused is read and dropped, so that the client sees why.
  void beginBody() { allowance_ = std::numeric_limits<std::size_t>::max(); }
  void beginHandler() { peer_.busyUntil(Instant::max()); }

  ssize_t read(char* data, std::size_t size) override {
    const std::size_t received =
        allowance_ == 0 || peer_.isLate() ? 0 : channel_.read(data, std::min(size, allowance_));
    if (received == 0 && !answered_ && (allowance_ == 0 || peer_.isLate())) {
      breach = allowance_ == 0 ? Refusal::headerSize : Refusal::slowSender;
    }
    allowance_ -= received;
    return received == 0 ? -1 : static_cast<ssize_t>(received);
  }

  ssize_t write(const char* data, std::size_t size) override {
    const std::string_view text(data, size);
    if (text.starts_with("HTTP/1.1 100") || text == "\r\n") {
      return channel_.write(text) ? static_cast<ssize_t>(size) : -1;
    }
    // The library answers any failed read with a bare 400; the caller gives the reason instead.
    if (breach) {
      return -1;
    }
    failed = failed || (!answered_ && !text.starts_with("HTTP/1.1 2"));
    answered_ = true;
    peer_.busyUntil(Clock::now() + limits_.transferTime);
    return channel_.write(text) ? static_cast<ssize_t>(size) : -1;
  }

  bool is_readable() const override { return true; }
  bool wait_readable() const override { return true; }
  bool wait_writable() const override { return true; }
  void get_remote_ip_and_port(std::string&, int&) const override {}
  void get_local_ip_and_port(std::string&, int&) const override {}
  socket_t socket() const override { return peer_.socket(); }
  time_t duration() const override { return 0; }

  const Instant began = Clock::now();
  std::optional<Refusal> breach;
  bool failed = false;  // The answer was an error, which tells the client that the connection closes.

 private:
  Peer& peer_;
  Channel& channel_;
  const Limits& limits_;
  std::size_t allowance_;
  bool answered_ = false;
};

// The library passes a handler nothing of its connection.
thread_local Exchange* currentExchange = nullptr;

// Accepting only hands the socket to Peers, so it needs no other thread.
class RunAtOnce : public httplib::TaskQueue {
 public:
  bool enqueue(std::function<void()> task) override { return task(), true; }
  void shutdown() override {}
};

void reply(httplib::Response& response, HttpResponse answer) {
  response.status = answer.status;
  response.set_content(std::move(answer.body), answer.contentType);
}

// Never a denial: the API server applies the failure policy to a 500.
void replyToException(const httplib::Request& request, httplib::Response& response, const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::exception& error) {
    log(Level::error, "internal error", {{"path", request.path}, {"error", error.what()}});
  }
  reply(response, {500, "ownerguard: internal error\n"});
}

}  // namespace

class Listener::Server : public httplib::Server {
 public:
  using PostHandler = std::function<HttpResponse(const HttpRequest&)>;

  explicit Server(Listener::Options options) : options_(std::move(options)) {
    new_task_queue = [] { return new RunAtOnce(); };
    set_tcp_nodelay(true);  // Otherwise every answer waits 40 ms for an acknowledgement.
    set_read_timeout(0);
    set_write_timeout(0);
    set_keep_alive_max_count(std::numeric_limits<int>::max());
    set_keep_alive_timeout(options_.limits.idleTime);
    set_payload_max_length(options_.limits.bodyBytes);
    set_exception_handler(replyToException);
    // The default, SO_REUSEPORT, would let a second server share the port in silence.
    set_socket_options([](socket_t socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });
    set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      const auto refusal = screen(request);
      return refusal ? (reply(response, *refusal), HandlerResponse::Handled) : HandlerResponse::Unhandled;
    });
  }

  ~Server() override {
    draining = true;
    stop();
    // The library closes the socket only if it was started.
    if (const socket_t unused = svr_sock_.exchange(INVALID_SOCKET); unused != INVALID_SOCKET) {
      ::close(unused);
    }
  }

  void start() {
    acceptor_ = std::jthread([this] { listen_after_bind(); });
    wait_until_ready();
  }

  HttpResponse answer(const httplib::Request& request, const httplib::ContentReader& read, const PostHandler& handler) {
    const Limits& limits = options_.limits;
    const std::size_t announced = request.get_header_value_u64("Content-Length");
    const Instant arrived = currentExchange->began;
    ByteBudget::Share share(announced > 0 && announced <= limits.smallBodyBytes ? smallBodies_ : largeBodies_);
    bool hasRoom = share.growTo(announced, arrived + limits.waitForRoom);
    std::string body;
    body.reserve(hasRoom ? announced + Document::kPadding : 0);
    bool fits = true;
    // A chunked body does not wait for room: two that each held half of it would wait for each other.
    const auto append = [&](const char* data, std::size_t size) {
      fits = body.size() + size <= limits.bodyBytes;
      hasRoom = fits && share.growTo(body.size() + size, arrived);
      return hasRoom && (body.append(data, size), true);
    };
    if (hasRoom && read(append)) {
      currentExchange->beginHandler();
      return handler({body, request.get_param_value("timeout"), arrived});
    }
    if (fits && hasRoom) {
      return {400, "ownerguard: the body is incomplete\n"};
    }
    return refuse(fits ? Refusal::bytesInFlight : Refusal::bodySize);
  }

  std::set<std::string> getPaths;
  std::set<std::string> postPaths;
  SharedSlot<ssl_ctx_st> tls;
  std::atomic<bool> draining = false;

 private:
  HttpResponse refuse(Refusal refusal) const {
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

  // Before any of the body is read: the library would keep one that no handler takes, and inflate a compressed one.
  std::optional<HttpResponse> screen(const httplib::Request& request) const {
    const bool isGet = request.method == "GET" || request.method == "HEAD";
    const std::size_t announced = request.get_header_value_u64("Content-Length");
    if (!(isGet ? getPaths.contains(request.path) : request.method == "POST" && postPaths.contains(request.path))) {
      return HttpResponse{404, "ownerguard: no such route\n"};
    }
    if (isGet ? announced > 0 || request.has_header("Transfer-Encoding")
              : request.has_header("Content-Encoding") || request.is_multipart_form_data()) {
      return HttpResponse{400, "ownerguard: a POST takes plain JSON, and a GET no body\n"};
    }
    return announced > options_.limits.bodyBytes ? std::optional(refuse(Refusal::bodySize)) : std::nullopt;
  }

  bool process_and_close_socket(socket_t socket) override {
    if (!peers_.add(socket)) {
      options_.onRefusal(Refusal::connections, fmt::format("{} connections are busy", options_.limits.connections));
    }
    return true;
  }

  void converse(Peer& peer) try {
    Channel channel(peer.socket());
    peer.idleUntil(Clock::now() + options_.limits.transferTime);
    if (options_.secure && !shakeHands(peer, channel)) {
      return;
    }
    do {
      peer.idleUntil(Clock::now() + options_.limits.idleTime);
      if (!channel.hasInput()) {
        return;
      }
    } while (serveRequest(peer, channel));
    peer.busyUntil(Clock::now() + kLingerTime);
    channel.linger();
  } catch (const std::exception& error) {
    log(Level::error, "internal error", {{"error", error.what()}});
  }

  bool shakeHands(Peer& peer, Channel& channel) const {
    const TlsContext context = tls.get();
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

  // Returns whether the connection stays open.
  bool serveRequest(Peer& peer, Channel& channel) {
    Exchange exchange(peer, channel, options_.limits);
    const bool isLast = draining;
    bool closed = false;
    currentExchange = &exchange;
    const bool answered =
        process_request(exchange, "", 0, "", 0, isLast, closed, [&](httplib::Request&) { exchange.beginBody(); });
    currentExchange = nullptr;
    if (exchange.breach) {
      const HttpResponse refusal = refuse(*exchange.breach);
      channel.write(fmt::format(
          "HTTP/1.1 {} {}\r\nConnection: close\r\nContent-Type: {}\r\nContent-Length: {}\r\n\r\n{}", refusal.status,
          httplib::status_message(refusal.status), refusal.contentType, refusal.body.size(), refusal.body));
    }
    return answered && !closed && !isLast && !exchange.failed && !peer.isLate();
  }

  const Listener::Options options_;
  ByteBudget smallBodies_{options_.limits.smallBytesInFlight};
  ByteBudget largeBodies_{options_.limits.largeBytesInFlight};
  Peers peers_{options_.limits.connections, [this](Peer& peer) { converse(peer); }};
  std::jthread acceptor_;
};

Listener::Listener(Address address, Options options)
    : address_(std::move(address)), server_(std::make_unique<Server>(std::move(options))) {
  const auto bind = [this](const std::string& host) {
    const int port = address_.port == 0 ? server_->bind_to_any_port(host) : address_.port;
    const bool bound = address_.port == 0 ? port > 0 : server_->bind_to_port(host, port);
    address_.port = bound ? port : address_.port;
    return bound;
  };
  const auto bindEverywhere = [&] {
    // `::` takes IPv4 too. A failed bind bars the next until stop() is called.
    return bind("::") || (errno != EADDRINUSE && (server_->stop(), bind("0.0.0.0")));
  };
  errno = 0;
  if (!(address_.host.empty() ? bindEverywhere() : bind(address_.host))) {
    throw InputError("cannot listen on " + address_.text() + ": " +
                     (errno != 0 ? std::generic_category().message(errno) : "no such address"));
  }
}

Listener::~Listener() = default;

void Listener::get(const std::string& path, std::function<HttpResponse()> handler) {
  server_->getPaths.insert(path);
  server_->Get(path, [handler = std::move(handler)](const httplib::Request&, httplib::Response& response) {
    reply(response, handler());
  });
}

void Listener::post(const std::string& path, std::function<HttpResponse(const HttpRequest&)> handler) {
  server_->postPaths.insert(path);
  server_->Post(path,
                [server = server_.get(), handler = std::move(handler)](
                    const httplib::Request& request, httplib::Response& response, const httplib::ContentReader& read) {
                  reply(response, server->answer(request, read, handler));
                });
}

void Listener::start() { server_->start(); }

void Listener::setTls(TlsContext context) { server_->tls.set(std::move(context)); }

void Listener::drain() { server_->draining = true; }

}  // namespace ownerguard
