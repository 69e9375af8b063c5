#include "certs/system.h"

#include <openssl/crypto.h>
#include <openssl/x509.h>

#include <cstdlib>
#include <string_view>

namespace ownerguard::certs {

bool isSystemOpenSsl() {
  const std::string_view directory = X509_get_default_cert_area();
  return directory.starts_with("/etc/") || directory.starts_with("/usr/");
}

void ignoreForeignConfiguration() {
  if (!isSystemOpenSsl() && std::getenv("OPENSSL_CONF") == nullptr) {  // NOLINT(concurrency-mt-unsafe): one thread.
    OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
  }
}

}  // namespace ownerguard::certs
