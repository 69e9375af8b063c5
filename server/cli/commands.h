#pragma once

#include <string>
#include <vector>

#include "server/files/configuration.h"

// Each command returns its exit code, and throws for input that it cannot use.
namespace ownerguard {

struct ServeFlags {
  std::string listen = ":8443";
  std::string metricsListen = ":8080";
  std::string certDir{};
  std::vector<std::string> certHosts{};
  std::string kubeconfig{};
  std::string serviceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount";
};

int serve(const ServeFlags& flags, SettingsFlags settings);

struct ManifestsFlags {
  std::string url{};
  std::string service{};
  std::string caFile{};
  std::string failurePolicy = "Ignore";
  int timeoutSeconds = 2;
};

int manifests(const ManifestsFlags& flags, SettingsFlags settings);

// Runs a parser on a flag's value, and names the flag in its error.
template <typename Parse>
auto parseFlag(const std::string& flag, const std::string& value, Parse parse) {
  try {
    return parse(value);
  } catch (const InputError& error) {
    throw InputError(flag + ": " + error.what());
  }
}

}  // namespace ownerguard
