#include <algorithm>
#include <csignal>

#include "certs/directory.h"
#include "policies/model/text.h"
#include "server/admission/registration.h"
#include "server/cli/commands.h"
#include "server/files/reloader.h"
#include "server/http/webhook.h"
#include "server/kube/client.h"
#include "server/log.h"

namespace ownerguard {
namespace {

Address parseAddress(const std::string& text) { return Address::parse(text); }

std::vector<std::string> certificateHosts(const Address& listen, const std::vector<std::string>& extra) {
  std::vector<std::string> hosts{"localhost", "127.0.0.1", "::1"};
  for (const std::string& host : extra) {
    if (!isDnsSubdomain(lowerCase(host)) &&
        (host.empty() || host.find_first_not_of("0123456789abcdefABCDEF:.") != std::string::npos)) {
      throw InputError("--cert-host: " + inQuotes(host) + " is neither a DNS name nor an IP address");
    }
    hosts.push_back(host);
  }
  const bool isWildcard = listen.host.empty() || listen.host == "0.0.0.0" || listen.host == "::";
  if (!isWildcard && std::ranges::count(hosts, listen.host) == 0) {
    hosts.push_back(listen.host);
  }
  return hosts;
}

// Call before any thread starts: they inherit the mask, which leaves these signals to sigtimedwait.
sigset_t blockStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  return signals;
}

std::string describePolicies(const Rulebook& rulebook) {
  std::vector<std::string> names;
  std::ranges::transform(rulebook.policies(), std::back_inserter(names), &Policy::name);
  return firstFew(names, 20);
}

void reload(Reloader& reloader, Webhook& webhook) {
  const Reloader::Change change = reloader.poll();
  if (!change.error.empty()) {
    log(Level::error, "reload failed",
        {{"error", change.error}, {"effect", "the last good settings and policies stay in force"}});
  } else if (change.rulebook) {
    const bool needsRegistration =
        webhookConfigurations(*change.rulebook, {}) != webhookConfigurations(*webhook.rulebook(), {});
    webhook.setRulebook(change.rulebook);
    log(needsRegistration ? Level::warning : Level::info, "reloaded",
        {{"policies", describePolicies(*change.rulebook)},
         {"action",
          needsRegistration ? "other writes matter now: apply the output of `ownerguard manifests` again" : ""}});
  }
}

}  // namespace

int serve(const ServeFlags& flags, SettingsFlags settings) {
  const Address listen = parseFlag("--listen", flags.listen, parseAddress);
  const Address metricsListen = parseFlag("--metrics-listen", flags.metricsListen, parseAddress);
  const ConfigurationFiles files = readConfiguration(settings);
  // A mistake in the policies is reported first, as it can be fixed without a cluster.
  makeRulebook(settings, files);
  ClusterAccess access =
      flags.kubeconfig.empty() ? loadServiceAccount(flags.serviceAccountDir) : loadKubeconfig(flags.kubeconfig);
  settings.ownNamespace = access.podNamespace;
  const auto rulebook = makeRulebook(settings, files);
  const certs::Bundle certificate = certs::loadOrIssue(flags.certDir, certificateHosts(listen, flags.certHosts));

  const sigset_t stopSignals = blockStopSignals();
  const std::string apiServer = access.server.address.text();
  Client client(std::move(access));
  Metrics metrics;
  Webhook webhook(rulebook, client, metrics);
  // Readiness does not depend on the API server: without it we still answer, by allowing.
  std::atomic<bool> ready = false;

  Listener probes(metricsListen, std::nullopt);
  probes.get("/healthz", [] { return HttpResponse{200, "ok\n"}; });
  probes.get("/readyz", [&] { return ready ? HttpResponse{200, "ok\n"} : HttpResponse{503, "not ready\n"}; });
  probes.get("/metrics", [&] { return HttpResponse{200, metrics.text(), "text/plain; version=0.0.4; charset=utf-8"}; });
  Listener reviews(listen, certificate);
  reviews.post("/mutate", [&](const HttpRequest& request) { return webhook.answer(Phase::mutating, request); });
  reviews.post("/validate", [&](const HttpRequest& request) { return webhook.answer(Phase::validating, request); });
  reviews.start();
  ready = true;
  probes.start();

  log(Level::info, "serving",
      {{"version", OWNERGUARD_VERSION},
       {"listen", reviews.address().text()},
       {"metricsListen", probes.address().text()},
       {"apiServer", apiServer},
       {"observe", rulebook->settings().observe ? "true" : ""},
       {"strict", rulebook->settings().strict ? "true" : ""},
       {"policies", describePolicies(*rulebook)}});
  Reloader reloader(settings, files);
  constexpr timespec kPollInterval{.tv_sec = 0, .tv_nsec = 500'000'000};
  while (sigtimedwait(&stopSignals, nullptr, &kPollInterval) < 0) {
    reload(reloader, webhook);
  }
  ready = false;
  log(Level::info, "stopping");
  return 0;
}

}  // namespace ownerguard
