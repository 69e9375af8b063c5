#pragma once

#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "base/field.h"
#include "server/kube/access.h"

namespace ownerguard {

// A kubeconfig's `exec` section: a program that prints credentials.
class ExecPlugin {
 public:
  // The plugin may ask to be told about `cluster`, whose CA is `ca`. Both throw InputError.
  ExecPlugin(const Field& exec, const Field& cluster, const std::string& ca);
  // Kills a plugin that takes too long, or once a stop is requested.
  Credentials run(const std::stop_token& stop) const;

 private:
  std::string output(const std::stop_token& stop) const;
  [[noreturn]] void fail(const std::string& cause) const;

  std::string location_;
  std::string installHint_;
  bool interactive_;
  std::vector<std::string> arguments_;
  std::map<std::string, std::string> environment_;
};

}  // namespace ownerguard
