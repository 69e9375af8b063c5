#pragma once

#include <memory>
#include <string>

#include "certs/bundle.h"

struct ssl_ctx_st;

namespace ownerguard {

// What new connections are served with. Immutable; a connection keeps the one that it began with.
using TlsContext = std::shared_ptr<ssl_ctx_st>;

// TLS 1.2 or later. Where `clientCa` (PEM) is not empty, a client must show a certificate from it.
// Throws InputError.
TlsContext makeTlsContext(const certs::Bundle& bundle, const std::string& clientCa = "");

}  // namespace ownerguard
