#pragma once

#include <string>

#include "server/address.h"

namespace ownerguard {

// Where an API server is, and how to trust it and be known to it.
struct ClusterAccess {
  Url server{};
  std::string ca{};  // PEM. Empty for the system's roots.
  std::string tlsServerName{};
  bool skipTlsVerify = false;

  std::string token{};
  std::string tokenFile{};  // Read again as it rotates. It wins over `token`.
  std::string clientCertificate{};
  std::string clientKey{};

  std::string podNamespace{};  // Only for a service account.
};

// The kubeconfig's current context. Throws InputError with the file and line.
ClusterAccess loadKubeconfig(const std::string& path);

// The pod's service account, mounted in `directory`. Throws InputError outside a pod.
ClusterAccess loadServiceAccount(const std::string& directory);

// A file that holds one word, such as a token, without the white space around it. Throws InputError.
std::string readWord(const std::string& path);

}  // namespace ownerguard
