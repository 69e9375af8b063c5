#include "base/environment.h"
#include "base/files.h"
#include "base/input_error.h"
#include "base/text.h"
#include "server/kube/access.h"

namespace ownerguard {
namespace {

constexpr std::chrono::seconds kTokenFileLifetime{60};

std::string readWord(const std::string& path) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::string text = readFile(path).text;
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string::npos) {
    throw InputError(path + ": the file is empty");
  }
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

}  // namespace

void useTokenFile(const std::string& path, ClusterAccess& access) {
  access.renew = [path, credentials = access.credentials](const std::stop_token&) mutable {
    credentials.token = readWord(path);
    credentials.expires = Clock::now() + kTokenFileLifetime;
    return credentials;
  };
  access.credentials = access.renew({});
}

bool isInPod() { return !environment("KUBERNETES_SERVICE_HOST").empty(); }

ClusterAccess loadServiceAccount(const std::string& directory) {
  const auto port = parseInteger(environment("KUBERNETES_SERVICE_PORT"));
  if (!isInPod() || !port) {
    throw InputError("there is no cluster to look owners up in: pass --kubeconfig, set KUBECONFIG, or run in a pod");
  }
  ClusterAccess access{.server = {.address = {environment("KUBERNETES_SERVICE_HOST"), static_cast<int>(*port)}},
                       .ca = readFile(directory + "/ca.crt").text,
                       .ns = readWord(directory + "/namespace")};
  useTokenFile(directory + "/token", access);
  return access;
}

}  // namespace ownerguard
