#include "certs/issue.h"

#include <fmt/format.h>

#include <stdexcept>

#include "certs/openssl.h"

namespace ownerguard::certs {
namespace {

using openssl::Key;
using openssl::Owned;

// The API server's clock may be behind ours.
constexpr std::chrono::hours kBackdating{1};

void check(bool succeeded) {
  if (!succeeded) {
    throw std::runtime_error("cannot issue a certificate: " + openssl::takeError());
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
openssl::Certificate newCertificate(const std::string& commonName, EVP_PKEY* key, X509* issuer, Time from, Time until) {
  openssl::Certificate certificate(X509_new());
  const Owned<BIGNUM, BN_free> serial(BN_new());
  const Owned<X509_NAME, X509_NAME_free> subject(X509_NAME_new());
  check(certificate && serial && subject);
  X509* const raw = certificate.get();
  issuer = issuer != nullptr ? issuer : raw;
  check(X509_set_version(raw, X509_VERSION_3) == 1 &&
        BN_rand(serial.get(), 127, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1 &&
        BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(raw)) != nullptr &&
        ASN1_TIME_set(X509_getm_notBefore(raw), (from - kBackdating).time_since_epoch().count()) != nullptr &&
        ASN1_TIME_set(X509_getm_notAfter(raw), until.time_since_epoch().count()) != nullptr &&
        X509_NAME_add_entry_by_txt(subject.get(), "CN", MBSTRING_ASC,
                                   reinterpret_cast<const unsigned char*>(commonName.c_str()), -1, -1, 0) == 1 &&
        X509_set_subject_name(raw, subject.get()) == 1 &&
        X509_set_issuer_name(raw, X509_get_subject_name(issuer)) == 1 && X509_set_pubkey(raw, key) == 1);
  addExtension(raw, issuer, NID_subject_key_identifier, "hash");
  return certificate;
}

}  // namespace

Bundle issue(const std::vector<std::string>& hosts, Time from, std::chrono::seconds lifetime) {
  const Key caKey = newKey();
  const auto ca = newCertificate(fmt::format("ownerguard CA {}", from.time_since_epoch().count()), caKey.get(), nullptr,
                                 from, from + lifetime);
  addExtension(ca.get(), ca.get(), NID_basic_constraints, "critical,CA:TRUE,pathlen:0");
  addExtension(ca.get(), ca.get(), NID_key_usage, "critical,keyCertSign");
  check(X509_sign(ca.get(), caKey.get(), EVP_sha256()) > 0);

  const Key key = newKey();
  const auto serving = newCertificate("ownerguard", key.get(), ca.get(), from, from + lifetime);
  addExtension(serving.get(), ca.get(), NID_basic_constraints, "critical,CA:FALSE");
  addExtension(serving.get(), ca.get(), NID_key_usage, "critical,digitalSignature");
  addExtension(serving.get(), ca.get(), NID_ext_key_usage, "serverAuth");
  addExtension(serving.get(), ca.get(), NID_authority_key_identifier, "keyid");
  addHosts(serving.get(), hosts);
  check(X509_sign(serving.get(), caKey.get(), EVP_sha256()) > 0);

  return {openssl::toPem(serving.get()), openssl::toPem(key.get()), openssl::toPem(ca.get())};
}

}  // namespace ownerguard::certs
