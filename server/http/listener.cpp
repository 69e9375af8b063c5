#include "server/http/listener.h"

#include <httplib.h>

#include "policies/model/input_error.h"
#include "server/log.h"

namespace ownerguard {
namespace {

// A review holds two objects of up to 3 MiB each, which grow when written as JSON.
constexpr std::size_t kMaxBodyBytes = 16UL << 20U;
constexpr std::size_t kMaxConnections = 4096;
// Longer than the 90 s after which the API server drops an idle connection, so that it is never us who closes one.
constexpr std::chrono::seconds kKeepAlive{120};

// A connection keeps its thread while it is open. The library's pool grows only when no thread is idle, so of two
// connections that arrive together one can wait for as long as the other stays open.
class ThreadPerConnection : public httplib::TaskQueue {
 public:
  bool enqueue(std::function<void()> serve) override {
    const std::lock_guard lock(mutex_);
    if (open_ == kMaxConnections) {
      return false;
    }
    try {
      std::thread([this, serve = std::move(serve)] {
        serve();
        std::unique_lock closing(mutex_);
        --open_;
        std::notify_all_at_thread_exit(closed_, std::move(closing));
      }).detach();
    } catch (const std::system_error&) {
      return false;
    }
    ++open_;
    return true;
  }

  void shutdown() override {
    std::unique_lock lock(mutex_);
    closed_.wait(lock, [this] { return open_ == 0; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable closed_;
  std::size_t open_ = 0;
};

std::unique_ptr<httplib::Server> newServer(const std::optional<certs::Bundle>& tls) {
  if (!tls) {
    return std::make_unique<httplib::Server>();
  }
  auto server = std::make_unique<httplib::SSLServer>(httplib::SSLServer::PemMemory{
      tls->certificate.c_str(), tls->certificate.size(), tls->key.c_str(), tls->key.size(), nullptr, 0, nullptr});
  if (!server->is_valid()) {
    throw InputError("OpenSSL does not accept the certificate and key");
  }
  SSL_CTX_set_min_proto_version(static_cast<SSL_CTX*>(server->tls_context()), TLS1_2_VERSION);
  return server;
}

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

Listener::Listener(Address address, const std::optional<certs::Bundle>& tls)
    : address_(std::move(address)), server_(newServer(tls)) {
  server_->new_task_queue = [] { return new ThreadPerConnection(); };
  server_->set_tcp_nodelay(true);  // Otherwise every answer waits 40 ms for an acknowledgement.
  server_->set_keep_alive_max_count(std::numeric_limits<int>::max());
  server_->set_keep_alive_timeout(kKeepAlive);
  server_->set_payload_max_length(kMaxBodyBytes);
  server_->set_exception_handler(replyToException);
  // The default, SO_REUSEPORT, would let a second server share the port in silence.
  server_->set_socket_options([](socket_t socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });

  const auto bind = [this](const std::string& host) {
    const int port = address_.port == 0 ? server_->bind_to_any_port(host) : address_.port;
    const bool bound = address_.port == 0 ? port > 0 : server_->bind_to_port(host, port);
    address_.port = bound ? port : address_.port;
    return bound;
  };
  errno = 0;
  if (!bind(address_.host.empty() ? "0.0.0.0" : address_.host)) {
    throw InputError("cannot listen on " + address_.text() + ": " +
                     (errno != 0 ? std::generic_category().message(errno) : "no such address"));
  }
}

Listener::~Listener() { server_->stop(); }

void Listener::get(const std::string& path, std::function<HttpResponse()> handler) {
  server_->Get(path, [handler = std::move(handler)](const httplib::Request&, httplib::Response& response) {
    reply(response, handler());
  });
}

void Listener::post(const std::string& path, std::function<HttpResponse(const HttpRequest&)> handler) {
  server_->Post(path, [handler = std::move(handler)](const httplib::Request& request, httplib::Response& response,
                                                     const httplib::ContentReader& read) {
    const Instant arrived = Clock::now();
    std::string body;
    body.reserve(std::min<std::size_t>(request.get_header_value_u64("Content-Length"), kMaxBodyBytes));
    const auto append = [&](const char* data, std::size_t size) {
      return body.append(data, size).size() <= kMaxBodyBytes;
    };
    if (!request.is_multipart_form_data() && read(append)) {
      reply(response, handler({body, request.get_param_value("timeout"), arrived}));
      return;
    }
    const bool tooLarge = response.status == 413 || body.size() > kMaxBodyBytes;
    response.set_header("Connection", "close");
    reply(response, tooLarge ? HttpResponse{413, "ownerguard: the body is larger than 16 MiB\n"}
                             : HttpResponse{400, "ownerguard: the body is incomplete or is not JSON\n"});
  });
}

void Listener::start() {
  acceptor_ = std::jthread([this] { server_->listen_after_bind(); });
  server_->wait_until_ready();
}

}  // namespace ownerguard
