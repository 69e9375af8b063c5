#pragma once

#include <functional>
#include <string>

#include "server/address.h"
#include "server/clock.h"

namespace ownerguard {

struct Token {
  std::string text{};
  Instant expires = Instant::max();
};

// Where an API server is, and how to trust it and be known to it.
struct ClusterAccess {
  Url server{};
  std::string ca{};  // PEM. Empty for the system's roots.
  std::string tlsServerName{};
  bool skipTlsVerify = false;

  Token token{};
  std::function<Token()> renewToken{};  // Set where it rotates. Throws InputError.
  std::string clientCertificate{};
  std::string clientKey{};

  std::string ns = "default";  // The context's, or the pod's.
};

// A context of the file at `path` or, where that is empty, of the files in KUBECONFIG or of ~/.kube/config. An empty
// `context` means the current one. Throws InputError with the file and line.
ClusterAccess loadKubeconfig(const std::string& path, const std::string& context);

// The pod's service account, mounted in `directory`. Throws InputError.
ClusterAccess loadServiceAccount(const std::string& directory);
bool isInPod();

// A token that is read again as its file rotates. Throws InputError.
void useTokenFile(const std::string& path, ClusterAccess& access);

}  // namespace ownerguard
