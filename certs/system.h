#pragma once

namespace ownerguard::certs {

// An OpenSSL that came in our package looks for its configuration and its roots where it was built. Once that
// directory is gone, anyone may be able to make it.
bool isSystemOpenSsl();

// Keeps such an OpenSSL from reading a configuration that OPENSSL_CONF does not name. Before any other use of it.
void ignoreForeignConfiguration();

}  // namespace ownerguard::certs
