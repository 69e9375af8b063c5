#pragma once

// Owning handles for OpenSSL's objects, and PEM in and out. Only for .cpp files that call OpenSSL.

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>
#include <string>
#include <vector>

namespace ownerguard::certs::openssl {

template <auto release>
struct Releaser {
  template <typename Handle>
  void operator()(Handle* handle) const {
    release(handle);
  }
};

template <typename Handle, auto release>
using Owned = std::unique_ptr<Handle, Releaser<release>>;

using Certificate = Owned<X509, X509_free>;
using Key = Owned<EVP_PKEY, EVP_PKEY_free>;

// The reason of this thread's oldest error. Empties its queue.
std::string takeError();

// None if any is broken or cut off, so that a half-written chain is not taken for a shorter one.
std::vector<Certificate> readCertificates(const std::string& pem);
// Null unless it is an unencrypted private key.
Key readKey(const std::string& pem);

std::string toPem(X509* certificate);
std::string toPem(EVP_PKEY* key);
std::string toText(const X509_NAME* name);

}  // namespace ownerguard::certs::openssl
