#pragma once

#include <string>

#include "base/address.h"

namespace ownerguard {

// The proxy that HTTPS_PROXY or HTTP_PROXY names for the server, or "" where there is none or NO_PROXY lists the
// server. These are kubectl's rules. curl's differ on loopback, ports and leading dots, and would test the name that
// `tls-server-name` gives.
std::string proxyFromEnvironment(const Url& server);

}  // namespace ownerguard
