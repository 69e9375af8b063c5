#include "certs/issue.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>
#include <stdexcept>

namespace ownerguard::certs {
namespace {

constexpr int kValidDays = 3650;
// The API server's clock may be behind ours.
constexpr long kBackdateSeconds = 3600;

template <auto release>
struct Releaser {
  template <typename Handle>
  void operator()(Handle* handle) const {
    release(handle);
  }
};

template <typename Handle, auto release>
using Owned = std::unique_ptr<Handle, Releaser<release>>;

using Bio = Owned<BIO, BIO_free>;
using Certificate = Owned<X509, X509_free>;
using Key = Owned<EVP_PKEY, EVP_PKEY_free>;

void check(bool succeeded) {
  if (!succeeded) {
    const char* const reason = ERR_reason_error_string(ERR_get_error());
    throw std::runtime_error(std::string("cannot issue a certificate: ") +
                             (reason != nullptr ? reason : "unknown error"));
  }
}

Key newKey() {
  Key key(EVP_EC_gen("P-256"));
  check(key != nullptr);
  return key;
}

void addExtension(X509* certificate, X509* issuer, int nid, const char* value) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, certificate, nullptr, nullptr, 0);
  const Owned<X509_EXTENSION, X509_EXTENSION_free> extension(X509V3_EXT_conf_nid(nullptr, &context, nid, value));
  check(extension && X509_add_ext(certificate, extension.get(), -1) == 1);
}

void addHosts(X509* certificate, const std::vector<std::string>& hosts) {
  const Owned<GENERAL_NAMES, GENERAL_NAMES_free> names(GENERAL_NAMES_new());
  for (const std::string& host : hosts) {
    const Owned<ASN1_OCTET_STRING, ASN1_OCTET_STRING_free> address(a2i_IPADDRESS(host.c_str()));
    GENERAL_NAME* const name =
        a2i_GENERAL_NAME(nullptr, nullptr, nullptr, address ? GEN_IPADD : GEN_DNS, host.c_str(), 0);
    check(name != nullptr && sk_GENERAL_NAME_push(names.get(), name) > 0);
  }
  check(X509_add1_ext_i2d(certificate, NID_subject_alt_name, names.get(), 0, X509V3_ADD_DEFAULT) == 1);
}

// Unsigned, and its own issuer where none is given.
Certificate newCertificate(const char* commonName, EVP_PKEY* key, X509* issuer) {
  Certificate certificate(X509_new());
  const Owned<BIGNUM, BN_free> serial(BN_new());
  const Owned<X509_NAME, X509_NAME_free> subject(X509_NAME_new());
  check(certificate && serial && subject);
  X509* const raw = certificate.get();
  issuer = issuer != nullptr ? issuer : raw;
  check(X509_set_version(raw, X509_VERSION_3) == 1 &&
        BN_rand(serial.get(), 127, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1 &&
        BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(raw)) != nullptr &&
        X509_gmtime_adj(X509_getm_notBefore(raw), -kBackdateSeconds) != nullptr &&
        X509_time_adj_ex(X509_getm_notAfter(raw), kValidDays, 0, nullptr) != nullptr &&
        X509_NAME_add_entry_by_txt(subject.get(), "CN", MBSTRING_ASC,
                                   reinterpret_cast<const unsigned char*>(commonName), -1, -1, 0) == 1 &&
        X509_set_subject_name(raw, subject.get()) == 1 &&
        X509_set_issuer_name(raw, X509_get_subject_name(issuer)) == 1 && X509_set_pubkey(raw, key) == 1);
  addExtension(raw, issuer, NID_subject_key_identifier, "hash");
  return certificate;
}

template <typename Write>
std::string pem(Write write) {
  const Bio bio(BIO_new(BIO_s_mem()));
  check(bio && write(bio.get()) == 1);
  char* data = nullptr;
  const auto size = BIO_get_mem_data(bio.get(), &data);
  return {data, static_cast<std::size_t>(size)};
}

Bio reading(const std::string& text) { return Bio(BIO_new_mem_buf(text.data(), static_cast<int>(text.size()))); }

// Without this, OpenSSL asks the terminal for an encrypted key's password.
int noPassword(char*, int, int, void*) { return -1; }

}  // namespace

Bundle issue(const std::vector<std::string>& hosts) {
  const Key caKey = newKey();
  const Certificate ca = newCertificate("ownerguard CA", caKey.get(), nullptr);
  addExtension(ca.get(), ca.get(), NID_basic_constraints, "critical,CA:TRUE,pathlen:0");
  addExtension(ca.get(), ca.get(), NID_key_usage, "critical,keyCertSign");
  check(X509_sign(ca.get(), caKey.get(), EVP_sha256()) > 0);

  const Key key = newKey();
  const Certificate serving = newCertificate("ownerguard", key.get(), ca.get());
  addExtension(serving.get(), ca.get(), NID_basic_constraints, "critical,CA:FALSE");
  addExtension(serving.get(), ca.get(), NID_key_usage, "critical,digitalSignature");
  addExtension(serving.get(), ca.get(), NID_ext_key_usage, "serverAuth");
  addExtension(serving.get(), ca.get(), NID_authority_key_identifier, "keyid");
  addHosts(serving.get(), hosts);
  check(X509_sign(serving.get(), caKey.get(), EVP_sha256()) > 0);

  return {pem([&](BIO* bio) { return PEM_write_bio_X509(bio, serving.get()); }), pem([&](BIO* bio) {
            return PEM_write_bio_PrivateKey(bio, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
          }),
          pem([&](BIO* bio) { return PEM_write_bio_X509(bio, ca.get()); })};
}

std::string findProblem(const Bundle& bundle) {
  const Certificate certificate(PEM_read_bio_X509(reading(bundle.certificate).get(), nullptr, noPassword, nullptr));
  const Key key(PEM_read_bio_PrivateKey(reading(bundle.key).get(), nullptr, noPassword, nullptr));
  const bool match = certificate && key && X509_check_private_key(certificate.get(), key.get()) == 1;
  ERR_clear_error();
  if (!certificate) {
    return "the certificate is not PEM";
  }
  if (!key) {
    return "the key is not an unencrypted PEM private key";
  }
  return match ? "" : "the key does not belong to the certificate";
}

}  // namespace ownerguard::certs
