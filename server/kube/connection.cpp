#include "server/kube/connection.h"

// That would start threads inside glibc, which TSan cannot follow. Callers leave at their deadline without it.
#undef CPPHTTPLIB_USE_NON_BLOCKING_GETADDRINFO
#include <httplib.h>

#include <climits>
#include <locale>
#include <mutex>

#include "certs/system.h"
#include "policies/model/input_error.h"
#include "policies/model/text.h"
#include "server/environment.h"

namespace ownerguard {
namespace {

constexpr const char* kJson = "application/json";
constexpr const char* kMetadataList =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

void trustSystemRoots(httplib::SSLClient& client) {
  if (!certs::isSystemOpenSsl()) {
    // Naming a directory keeps cpp-httplib from asking OpenSSL for its own.
    const std::string directory = environment("SSL_CERT_DIR");
    client.set_ca_cert_path("", directory.empty() ? "/etc/ssl/certs" : directory);
  }
  std::vector<std::string> files{environment("SSL_CERT_FILE")};
  if (files.front().empty()) {
    files = {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"};
  }
  for (const std::string& file : files) {
    if (SSL_CTX_load_verify_file(static_cast<SSL_CTX*>(client.tls_context()), file.c_str()) == 1) {
      break;
    }
  }
  ERR_clear_error();
}

// cpp-httplib compiles a std::regex in every thread, which makes libstdc++ fill a table that they all share, with no
// lock (GCC bug 77704). Once full, it is only read.
void fillNarrowingTable() {
  const std::locale locale;
  const auto& characters = std::use_facet<std::ctype<char>>(locale);
  for (int code = 1; code <= UCHAR_MAX; ++code) {
    characters.narrow(static_cast<char>(code), '\0');
  }
}

std::unique_ptr<httplib::ClientImpl> newClient(const ClusterAccess& access) {
  static std::once_flag filled;
  std::call_once(filled, fillNarrowingTable);
  const auto& [host, port] = access.server.address;
  if (!access.server.secure) {
    return std::make_unique<httplib::ClientImpl>(host, port);
  }
  const httplib::SSLClient::PemMemory identity{access.clientCertificate.c_str(), access.clientCertificate.size(),
                                               access.clientKey.c_str(), access.clientKey.size(), nullptr};
  auto client = access.clientKey.empty() ? std::make_unique<httplib::SSLClient>(host, port)
                                         : std::make_unique<httplib::SSLClient>(host, port, identity);
  client->load_ca_cert_store(access.ca.data(), access.ca.size());
  if (access.ca.empty() && client->is_valid()) {
    trustSystemRoots(*client);
  }
  client->enable_server_certificate_verification(!access.skipTlsVerify);
  if (!access.tlsServerName.empty() && client->is_valid()) {
    X509_VERIFY_PARAM* const checks = SSL_CTX_get0_param(static_cast<SSL_CTX*>(client->tls_context()));
    const char* const name = access.tlsServerName.c_str();
    if (X509_VERIFY_PARAM_set1_ip_asc(checks, name) == 1 || X509_VERIFY_PARAM_set1_host(checks, name, 0) == 1) {
      client->enable_server_hostname_verification(false);
    }
  }
  return client;
}

ApiResponse readResponse(const httplib::Response& reply) {
  ApiResponse response{.status = reply.status};
  for (auto [header, end] = reply.headers.equal_range("Warning"); header != end; ++header) {
    response.warnings.push_back(header->second);
  }
  try {
    response.body = Document::parse(reply.body);
  } catch (const InputError&) {
    response.failure = "the API server's reply is not JSON";
  }
  if (reply.status / 100 != 2) {
    const std::string_view reason = response.body.root()["message"].text();
    response.failure = "the API server answered " + std::to_string(reply.status) +
                       (reason.empty() ? "" : ": " + printable(reason, 500));
  }
  return response;
}

}  // namespace

Connection::Connection(const ClusterAccess& access) : access_(access), client_(newClient(access)) {
  client_->set_keep_alive(true);
  client_->set_tcp_nodelay(true);
  client_->set_path_encode(false);
}

Connection::~Connection() = default;

ApiResponse Connection::exchange(const ApiRequest& request, const std::string& token, Instant deadline) {
  const auto left =
      std::max(std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()), std::chrono::milliseconds(1));
  client_->set_connection_timeout(left);
  client_->set_read_timeout(left);
  client_->set_write_timeout(left);
  client_->set_max_timeout(left);
  client_->set_payload_max_length(request.maxReplyBytes);

  httplib::Headers headers{{"Accept", request.metadataOnly ? kMetadataList : kJson},
                           {"Accept-Encoding", "identity"},
                           {"User-Agent", "ownerguard/" OWNERGUARD_VERSION}};
  if (!token.empty()) {
    headers.emplace("Authorization", "Bearer " + token);
  }
  if (!request.body.empty()) {
    const char* const patch =
        request.method == "APPLY" ? "application/apply-patch+yaml" : "application/merge-patch+json";
    headers.emplace("Content-Type", request.method == "POST" ? kJson : patch);
  }
  httplib::Request message;
  message.method = request.method == "APPLY" ? "PATCH" : request.method;
  message.path = access_.server.path + request.path;
  message.headers = std::move(headers);
  message.body = request.body;
  message.start_time_ = Clock::now();  // The overall timeout counts from here.
  const httplib::Result result = client_->send(message);
  if (!result) {
    return {.failure = "cannot reach the API server at " + access_.server.address.text() + ": " +
                       httplib::to_string(result.error())};
  }
  return readResponse(*result);
}

}  // namespace ownerguard
