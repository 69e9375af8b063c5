#include "certs/bundle.h"

#include <arpa/inet.h>
#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/err.h>

#include <algorithm>
#include <array>

#include "certs/openssl.h"

namespace ownerguard::certs {
namespace {

using openssl::Owned;

Time timeOf(const ASN1_TIME* time) {
  std::tm parts{};
  return ASN1_TIME_to_tm(time, &parts) == 1 ? Time(std::chrono::seconds(timegm(&parts))) : Time();
}

std::vector<std::string> hostsOf(X509* certificate) {
  const Owned<GENERAL_NAMES, GENERAL_NAMES_free> names(
      static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr)));
  std::vector<std::string> hosts;
  for (int index = 0; index < sk_GENERAL_NAME_num(names.get()); ++index) {
    int type = 0;
    const auto* const value =
        static_cast<const ASN1_STRING*>(GENERAL_NAME_get0_value(sk_GENERAL_NAME_value(names.get(), index), &type));
    if (type != GEN_DNS && type != GEN_IPADD) {
      continue;
    }
    const unsigned char* const bytes = ASN1_STRING_get0_data(value);
    const int size = ASN1_STRING_length(value);
    if (type == GEN_DNS) {
      hosts.emplace_back(bytes, bytes + size);
    } else if (std::array<char, INET6_ADDRSTRLEN> text{}; size == 4 || size == 16) {
      hosts.emplace_back(inet_ntop(size == 4 ? AF_INET : AF_INET6, bytes, text.data(), text.size()));
    }
  }
  return hosts;
}

std::string fingerprintOf(X509* certificate) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  X509_digest(certificate, EVP_sha256(), digest.data(), nullptr);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

void releaseList(STACK_OF(X509) * list) { sk_X509_free(list); }

}  // namespace

std::string toText(Time time) { return fmt::format("{:%FT%TZ}", time); }

std::vector<Certificate> describe(const std::string& pem) {
  std::vector<Certificate> described;
  for (const openssl::Certificate& owned : openssl::readCertificates(pem)) {
    X509* const certificate = owned.get();
    described.push_back({openssl::toPem(certificate), openssl::toText(X509_get_subject_name(certificate)),
                         openssl::toText(X509_get_issuer_name(certificate)), fingerprintOf(certificate),
                         timeOf(X509_get0_notBefore(certificate)), timeOf(X509_get0_notAfter(certificate)),
                         hostsOf(certificate)});
  }
  return described;
}

std::string findProblem(const Bundle& bundle) {
  const auto chain = openssl::readCertificates(bundle.certificate);
  if (chain.empty()) {
    return "the certificate is not PEM, or is cut off";
  }
  const openssl::Key key = openssl::readKey(bundle.key);
  if (!key) {
    return "the key is not an unencrypted PEM private key";
  }
  const bool match = X509_check_private_key(chain.front().get(), key.get()) == 1;
  ERR_clear_error();
  return match ? "" : "the key does not belong to the certificate";
}

bool isIssuedByItsCa(const Bundle& bundle) {
  const auto chain = openssl::readCertificates(bundle.certificate);
  const Owned<X509_STORE, X509_STORE_free> store(X509_STORE_new());
  const Owned<STACK_OF(X509), releaseList> intermediates(sk_X509_new_null());
  const Owned<X509_STORE_CTX, X509_STORE_CTX_free> check(X509_STORE_CTX_new());
  if (chain.empty() || !store || !intermediates || !check) {
    return false;
  }
  for (const openssl::Certificate& ca : openssl::readCertificates(bundle.ca)) {
    X509_STORE_add_cert(store.get(), ca.get());
  }
  for (const openssl::Certificate& link : chain) {
    sk_X509_push(intermediates.get(), link.get());
  }
  // Like Go's verifier, which stops at any certificate that it was given.
  X509_STORE_set_flags(store.get(), X509_V_FLAG_PARTIAL_CHAIN | X509_V_FLAG_NO_CHECK_TIME);
  const bool verified = X509_STORE_CTX_init(check.get(), store.get(), chain.front().get(), intermediates.get()) == 1 &&
                        X509_verify_cert(check.get()) == 1;
  ERR_clear_error();
  return verified;
}

std::vector<Certificate> anchorsOf(const Bundle& bundle) {
  if (isIssuedByItsCa(bundle)) {
    return describe(bundle.ca);
  }
  const std::vector<Certificate> chain = describe(bundle.certificate);
  return chain.empty() ? chain : std::vector{chain.back()};
}

Time expiryOf(const Bundle& bundle) {
  const auto chain = openssl::readCertificates(bundle.certificate);
  return chain.empty() ? Time() : timeOf(X509_get0_notAfter(chain.front().get()));
}

bool covers(const Bundle& bundle, const std::vector<std::string>& hosts) {
  const auto chain = openssl::readCertificates(bundle.certificate);
  return !chain.empty() && std::ranges::all_of(hosts, [&](const std::string& host) {
    X509* const certificate = chain.front().get();
    return X509_check_ip_asc(certificate, host.c_str(), 0) == 1 ||
           X509_check_host(certificate, host.data(), host.size(), X509_CHECK_FLAG_NEVER_CHECK_SUBJECT, nullptr) == 1;
  });
}

}  // namespace ownerguard::certs
