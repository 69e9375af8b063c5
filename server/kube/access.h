#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/time.h"
#include "server/kube/url.h"

namespace ownerguard {

struct Credentials {
  std::string token{};
  std::string clientCertificate{};  // PEM, perhaps followed by its chain.
  std::string clientKey{};
  Instant expires = Instant::max();
};

// Where an API server is, and how to trust it and be known to it.
struct ClusterAccess {
  Url server{};
  std::string proxy{};  // A URL. Empty to connect directly.
  std::string ca{};     // PEM. Empty for the system's roots.
  std::string tlsServerName{};
  bool skipTlsVerify = false;

  Credentials credentials{};
  std::function<Credentials(const std::stop_token&)> renew{};  // Set where they rotate. Throws InputError.
  std::vector<std::string> headers{};                          // For every request, as `Name: value`.

  std::string ns = "default";  // The context's, or the pod's.
};

inline constexpr const char* kServiceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount";

// Which cluster, as kubectl takes it.
struct ClusterFlags {
  std::string kubeconfig{};
  std::string context{};
  std::string ns{};
  std::string serviceAccountDir = kServiceAccountDir;
};

// The cluster that kubectl would use: by the file that is named, or else those in KUBECONFIG, or else ~/.kube/config.
// In a pod that has none of these, by its service account. Throws InputError with the file and line.
ClusterAccess loadAccess(const ClusterFlags& flags);

// The pod's service account, mounted in `directory`. Throws InputError.
ClusterAccess loadServiceAccount(const std::string& directory);
bool isInPod();

// A token that is read again as its file rotates. Throws InputError.
void useTokenFile(const std::string& path, ClusterAccess& access);

// The proxy that HTTPS_PROXY or HTTP_PROXY names for the server, or "" where there is none or NO_PROXY lists the
// server. These are kubectl's rules. curl's differ on loopback, ports and leading dots, and would test the name that
// `tls-server-name` gives.
std::string proxyFromEnvironment(const Url& server);

}  // namespace ownerguard
