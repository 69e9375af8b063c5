#pragma once

#include <string>
#include <vector>

#include "policies/format/field.h"
#include "server/kube/access.h"

namespace ownerguard {

// A kubeconfig's `exec` section: a program that prints credentials.
class ExecPlugin {
 public:
  struct Credentials {
    Token token;
    std::string clientCertificate;
    std::string clientKey;
  };

  // `clusterInfo` is the JSON that the plugin may ask for. Both throw InputError.
  ExecPlugin(const Field& exec, const std::string& clusterInfo);
  Credentials run() const;

 private:
  std::string output() const;
  [[noreturn]] void fail(const std::string& cause) const;

  std::string location_;
  std::string installHint_;
  bool interactive_;
  std::vector<std::string> arguments_;
  std::vector<std::string> environment_;
};

}  // namespace ownerguard
