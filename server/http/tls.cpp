#include "server/http/tls.h"

#include <openssl/ssl.h>

#include "base/input_error.h"
#include "certs/openssl.h"

namespace ownerguard {
namespace {

namespace openssl = certs::openssl;

void check(bool succeeded) {
  if (!succeeded) {
    throw InputError("OpenSSL does not accept the certificate and key: " + openssl::takeError());
  }
}

void requireClientCertificate(SSL_CTX* context, const std::string& clientCa) {
  const auto authorities = openssl::readCertificates(clientCa);
  if (authorities.empty()) {
    throw InputError("the clients' CA is not a PEM certificate, or is cut off");
  }
  const openssl::Owned<X509_STORE, X509_STORE_free> store(X509_STORE_new());
  check(store && X509_STORE_set_flags(store.get(), X509_V_FLAG_PARTIAL_CHAIN) == 1);
  for (const openssl::Certificate& authority : authorities) {
    check(X509_STORE_add_cert(store.get(), authority.get()) == 1 &&
          SSL_CTX_add_client_CA(context, authority.get()) == 1);
  }
  check(SSL_CTX_set1_verify_cert_store(context, store.get()) == 1);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
}

}  // namespace

TlsContext makeTlsContext(const certs::Bundle& bundle, const std::string& clientCa) {
  if (const std::string problem = certs::findProblem(bundle); !problem.empty()) {
    throw InputError(problem);
  }
  TlsContext owned(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* const context = owned.get();
  const auto chain = openssl::readCertificates(bundle.certificate);
  check(context != nullptr && SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) == 1 &&
        SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20") == 1 &&
        SSL_CTX_use_certificate(context, chain.front().get()) == 1 &&
        SSL_CTX_use_PrivateKey(context, openssl::readKey(bundle.key).get()) == 1);
  for (std::size_t index = 1; index < chain.size(); ++index) {
    check(SSL_CTX_add1_chain_cert(context, chain[index].get()) == 1);
  }
  // The API server resumes no session. HTTP says where a message ends, so a bare EOF cannot cut one short unnoticed.
  SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_read_ahead(context, 1);  // One system call for a record, not two.
  if (!clientCa.empty()) {
    requireClientCertificate(context, clientCa);
  }
  return owned;
}

}  // namespace ownerguard
