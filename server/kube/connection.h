#pragma once

#include <memory>
#include <string>

#include "server/kube/access.h"
#include "server/kube/api.h"

namespace httplib {
class ClientImpl;
}

namespace ownerguard {

// One keep-alive connection to the API server, opened when needed. For one thread at a time.
class Connection {
 public:
  // `access` must outlive it.
  explicit Connection(const ClusterAccess& access);
  ~Connection();

  // The deadline bounds each step, not their sum.
  ApiResponse exchange(const ApiRequest& request, const std::string& token, Instant deadline);

 private:
  const ClusterAccess& access_;
  std::unique_ptr<httplib::ClientImpl> client_;
};

}  // namespace ownerguard
