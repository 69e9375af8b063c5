#include "server/tools/run/control_plane.h"

#include <fmt/format.h>

#include <random>

#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "certs/issue.h"
#include "policies/load/scope.h"
#include "server/http/port.h"
#include "server/kube/client.h"
#include "server/tools/run/programs.h"

namespace ownerguard {
namespace {

std::string kubeconfigFor(const std::string& url, const std::string& ca, const std::string& token) {
  const auto named = [](const char* key, const Json& value) {
    return Json::array({Json{{"name", "test"}, {key, value}}});
  };
  return textOf({{"apiVersion", "v1"},
                 {"kind", "Config"},
                 {"current-context", "test"},
                 {"contexts", named("context", {{"cluster", "test"}, {"user", "test"}})},
                 {"clusters", named("cluster", {{"server", url}, {"certificate-authority-data", encodeBase64(ca)}})},
                 {"users", named("user", {{"token", token}})}});
}

}  // namespace

ControlPlane::ControlPlane(std::filesystem::path directory, const std::function<void()>& pause)
    : directory_(std::move(directory)) {
  const std::string etcd = requireProgram("etcd");
  const std::string apiServer = requireProgram("kube-apiserver");
  const auto saved = [&](const char* name, const std::string& text) {
    writeFile(directory_ / name, text);
    return (directory_ / name).string();
  };
  const auto pauseWhileRunning = [&] {
    pause();
    requireRunning();
  };

  const std::string clients = "http://" + freeAddress().text();
  const std::string peers = "http://127.0.0.1:0";
  start(etcd, {{"data-dir", directory_ / "etcd"},
               {"listen-client-urls", clients},
               {"advertise-client-urls", clients},
               {"listen-peer-urls", peers},
               {"unsafe-no-fsync", "true"}});

  const Address address = freeAddress();
  const std::string url = "https://" + address.text();
  const certs::Bundle bundle = certs::issue({address.host, "localhost"});
  const std::string certificate = saved("tls.crt", bundle.certificate);
  const std::string key = saved("tls.key", bundle.key);
  std::string tokens;
  const ClusterAccess access{
      .server = Url::parse(url), .ca = bundle.ca, .credentials = {addAdministrator("admin", tokens)}};
  const std::string controllersToken = addAdministrator(std::string(kSharedControllerUser), tokens);
  writeFile(kubeconfig(), kubeconfigFor(url, bundle.ca, access.credentials.token));
  start(apiServer, {{"etcd-servers", clients},
                    {"bind-address", address.host},
                    {"advertise-address", address.host},
                    {"secure-port", std::to_string(address.port)},
                    {"endpoint-reconciler-type", "none"},
                    {"service-cluster-ip-range", "10.0.0.0/24"},
                    {"tls-cert-file", certificate},
                    {"tls-private-key-file", key},
                    {"token-auth-file", saved("tokens.csv", tokens)},
                    {"authorization-mode", "RBAC"},
                    {"service-account-issuer", url},
                    {"service-account-key-file", certificate},
                    {"service-account-signing-key-file", key},
                    {"allow-privileged", "true"},
                    {"disable-admission-plugins", "ServiceAccount"}});
  awaitAnswer(access, "/api/v1/namespaces/default", pauseWhileRunning);

  if (const std::string controllers = findProgram("kube-controller-manager"); !controllers.empty()) {
    start(controllers,
          {{"kubeconfig", saved("controllers.kubeconfig", kubeconfigFor(url, bundle.ca, controllersToken))},
           {"leader-elect", "false"},
           {"secure-port", "0"},
           {"use-service-account-credentials", "true"},
           // Without the last three, the finalizers of a Namespace and of volumes would stay for ever.
           {"controllers", "garbagecollector,namespace,pvc-protection,pv-protection"}});
    awaitAnswer(access, "/api/v1/namespaces/kube-system/serviceaccounts/generic-garbage-collector", pauseWhileRunning);
  }
}

void ControlPlane::start(const std::string& program, const Variables& flags) {
  Launch launch{.command = {program},
                .log = (directory_ / std::filesystem::path(program).filename()).string() + ".log"};
  for (const auto& [name, value] : flags) {
    launch.command.push_back(fmt::format("--{}={}", name, value));
  }
  programs_.emplace_back(std::move(launch));
}

void ControlPlane::requireRunning() const { std::ranges::for_each(programs_, &Child::requireRunning); }

Address freeAddress() { return Port({"127.0.0.1", 0}).address(); }

std::string addAdministrator(const std::string& user, std::string& tokens) {
  std::random_device random;
  std::string token = fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
  tokens += fmt::format("\n{0},{1},{1},system:masters\n", token, user);
  return token;
}

void awaitAnswer(const ClusterAccess& access, const std::string& path, const std::function<void()>& pause) {
  using namespace std::chrono_literals;
  Client client(access);
  for (const Instant deadline = Clock::now() + 2min;; pause()) {
    const ApiResponse response = client.sendOne({path}, Clock::now() + 1s);
    if (response.ok()) {
      return;
    }
    if (Clock::now() > deadline) {
      throw std::runtime_error("the control plane did not start in two minutes: " + response.failure);
    }
  }
}

}  // namespace ownerguard
