#include "certs/openssl.h"

#include <openssl/err.h>

#include <stdexcept>

namespace ownerguard::certs::openssl {
namespace {

using Bio = Owned<BIO, BIO_free>;

Bio reading(const std::string& text) { return Bio(BIO_new_mem_buf(text.data(), static_cast<int>(text.size()))); }

// Without this, OpenSSL asks the terminal for an encrypted key's password.
int noPassword(char*, int, int, void*) { return -1; }

template <typename Write>
std::string written(Write write) {
  const Bio bio(BIO_new(BIO_s_mem()));
  if (!bio || !write(bio.get())) {
    throw std::runtime_error("cannot encode a certificate: " + takeError());
  }
  char* data = nullptr;
  const auto size = BIO_get_mem_data(bio.get(), &data);
  return size > 0 ? std::string(data, static_cast<std::size_t>(size)) : "";
}

}  // namespace

std::string takeError() {
  const char* const reason = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "unknown error";
}

std::vector<Certificate> readCertificates(const std::string& pem) {
  ERR_clear_error();
  const Bio bio = reading(pem);
  std::vector<Certificate> certificates;
  while (X509* const next = PEM_read_bio_X509(bio.get(), nullptr, noPassword, nullptr)) {
    certificates.emplace_back(next);
  }
  // OpenSSL skips a BEGIN line that is cut short as it does a comment.
  const std::size_t lastEnd = pem.find('\n', pem.rfind("-----END "));
  const bool whole =
      ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE && pem.find("\n-", lastEnd) == std::string::npos;
  ERR_clear_error();
  if (!whole) {
    certificates.clear();
  }
  return certificates;
}

Key readKey(const std::string& pem) {
  Key key(PEM_read_bio_PrivateKey(reading(pem).get(), nullptr, noPassword, nullptr));
  ERR_clear_error();
  return key;
}

std::string toPem(X509* certificate) {
  return written([&](BIO* bio) { return PEM_write_bio_X509(bio, certificate) == 1; });
}

std::string toPem(EVP_PKEY* key) {
  return written(
      [&](BIO* bio) { return PEM_write_bio_PrivateKey(bio, key, nullptr, nullptr, 0, nullptr, nullptr) == 1; });
}

std::string toText(const X509_NAME* name) {
  return written([&](BIO* bio) { return X509_NAME_print_ex(bio, name, 0, XN_FLAG_RFC2253) >= 0; });
}

}  // namespace ownerguard::certs::openssl
