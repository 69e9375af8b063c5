#pragma once

#include <memory>
#include <string>

#include "server/kube/access.h"
#include "server/kube/api.h"

struct curl_slist;  // NOLINT(readability-identifier-naming): libcurl's name.

namespace ownerguard {

// One keep-alive connection to the API server, opened when needed. For one thread at a time.
class Connection {
 public:
  // `access` must outlive it.
  explicit Connection(const ClusterAccess& access);

  ApiResponse exchange(const ApiRequest& request, const std::shared_ptr<const Credentials>& credentials,
                       Instant deadline);

 private:
  using TextList = std::unique_ptr<curl_slist, void (*)(curl_slist*)>;

  static TextList listOf(const std::vector<std::string>& texts);
  std::vector<std::string> headersFor(const ApiRequest& request, const Credentials& credentials) const;

  const ClusterAccess& access_;
  std::string origin_;
  TextList route_;
  std::shared_ptr<const Credentials> credentials_;  // Those that the handle holds.
  std::unique_ptr<void, void (*)(void*)> handle_;
};

}  // namespace ownerguard
