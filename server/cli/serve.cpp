#include <algorithm>
#include <csignal>
#include <iostream>

#include "certs/directory.h"
#include "policies/model/text.h"
#include "server/admission/registration.h"
#include "server/admission/response.h"
#include "server/cli/commands.h"
#include "server/environment.h"
#include "server/files/read_file.h"
#include "server/files/reloader.h"
#include "server/http/webhook.h"
#include "server/kube/client.h"
#include "server/kube/self_registration.h"
#include "server/log.h"

namespace ownerguard {
namespace {

// A server that registers itself runs beside a test's control plane, and perhaps beside others like it.
Address listenAddress(const char* flag, const std::string& given, const char* usual, bool selfRegister) {
  const char* const fallback = selfRegister ? "127.0.0.1:0" : usual;
  return parseFlag(flag, given.empty() ? fallback : given,
                   [](const std::string& text) { return Address::parse(text); });
}

bool isWildcard(const Address& address) {
  return address.host.empty() || address.host == "0.0.0.0" || address.host == "::";
}

std::vector<std::string> certificateHosts(const Address& listen, const std::vector<std::string>& extra) {
  std::vector<std::string> hosts{"localhost", "127.0.0.1", "::1"};
  for (const std::string& host : extra) {
    if (!isDnsSubdomain(lowerCase(host)) &&
        (host.empty() || host.find_first_not_of("0123456789abcdefABCDEF:.") != std::string::npos)) {
      throw InputError("--cert-host: " + inQuotes(host) + " is neither a DNS name nor an IP address");
    }
    hosts.push_back(host);
  }
  if (!isWildcard(listen) && std::ranges::count(hosts, listen.host) == 0) {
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

// Never from ~/.kube/config unasked: registering with whichever cluster was used last could stop its writes.
ClusterAccess connect(const ServeFlags& flags, SettingsFlags& settings) {
  const ClusterFlags& cluster = flags.cluster;
  if (!cluster.kubeconfig.empty() || !cluster.context.empty() || !environment("KUBECONFIG").empty()) {
    return loadKubeconfig(cluster.kubeconfig, cluster.context);
  }
  ClusterAccess access = loadServiceAccount(flags.serviceAccountDir);
  settings.ownNamespace = access.ns;
  return access;
}

void requireLocal(const Address& apiServer) {
  if (apiServer.host != "localhost" && apiServer.host != "::1" && !apiServer.host.starts_with("127.")) {
    throw InputError("--register is for a test control plane on loopback, and " + apiServer.text() +
                     " is not; use `ownerguard manifests`");
  }
}

certs::Bundle obtainCertificate(const ServeFlags& flags, const Address& listen) {
  const std::vector<std::string> hosts = certificateHosts(listen, flags.certHosts);
  if (flags.certDir.empty() && !flags.selfRegister) {
    throw InputError("--cert-dir is required");
  }
  certs::Bundle bundle = flags.certDir.empty() ? certs::issue(hosts) : certs::loadOrIssue(flags.certDir, hosts);
  if (flags.selfRegister && bundle.ca.empty()) {
    bundle.ca = readFile(flags.certDir + "/ca.crt").text;
  }
  return bundle;
}

// The listeners, and all that runs until a signal comes.
class Server {
 public:
  Server(const ServeFlags& flags, SettingsFlags settings, FindingRecord* record)
      : files_(readConfiguration(settings)), settings_(std::move(settings)) {
    const Address listen = listenAddress("--listen", flags.listen, ":8443", flags.selfRegister);
    const Address metricsListen = listenAddress("--metrics-listen", flags.metricsListen, ":8080", flags.selfRegister);
    // A mistake in the policies is reported first, as it can be fixed without a cluster.
    makeRulebook(settings_, files_);
    ClusterAccess access = connect(flags, settings_);
    if (flags.selfRegister) {
      requireLocal(access.server.address);
    }
    const certs::Bundle certificate = obtainCertificate(flags, listen);
    stopSignals_ = blockStopSignals();
    apiServer_ = access.server.address.text();
    client_ = std::make_unique<Client>(std::move(access));
    webhook_ = std::make_unique<Webhook>(makeRulebook(settings_, files_), *client_, metrics_, record);
    listenForProbes(metricsListen);
    listenForReviews(listen, certificate, flags.selfRegister);
    if (flags.selfRegister) {
      const Address own{isWildcard(listen) ? "127.0.0.1" : listen.host, reviews_->address().port};
      registration_ = std::make_unique<SelfRegistration>(
          *client_,
          Endpoint{.url = "https://" + own.text(), .ca = certificate.ca, .failurePolicy = "Fail", .timeoutSeconds = 10},
          probed_);
    }
  }

  void run() {
    const auto rulebook = webhook_->rulebook();
    // Readiness does not depend on the API server, as without it we still answer, by allowing.
    ready_ = !registration_;
    reviews_->start();
    probes_->start();
    log(Level::info, "serving",
        {{"version", OWNERGUARD_VERSION},
         {"listen", reviews_->address().text()},
         {"metricsListen", probes_->address().text()},
         {"apiServer", apiServer_},
         {"observe", rulebook->settings().observe ? "true" : ""},
         {"strict", rulebook->settings().strict ? "true" : ""},
         {"policies", describePolicies(*rulebook)}});
    registerSelf();
    Reloader reloader(settings_, files_);
    while (pause(std::chrono::milliseconds(500))) {
      reload(reloader.poll());
    }
    ready_ = false;
    log(Level::info, "stopping");
  }

 private:
  void listenForProbes(const Address& address) {
    probes_ = std::make_unique<Listener>(address, std::nullopt);
    probes_->get("/healthz", [] { return HttpResponse{200, "ok\n"}; });
    probes_->get("/readyz", [this] { return ready_ ? HttpResponse{200, "ok\n"} : HttpResponse{503, "not ready\n"}; });
    probes_->get("/metrics",
                 [this] { return HttpResponse{200, metrics_.text(), "text/plain; version=0.0.4; charset=utf-8"}; });
  }

  void listenForReviews(const Address& address, const certs::Bundle& certificate, bool withProbes) {
    reviews_ = std::make_unique<Listener>(address, certificate);
    for (const Phase phase : {Phase::mutating, Phase::validating}) {
      const bool mutating = phase == Phase::mutating;
      reviews_->post(mutating ? "/mutate" : "/validate",
                     [this, phase](const HttpRequest& request) { return webhook_->answer(phase, request); });
      if (!withProbes) {
        continue;
      }
      reviews_->post(mutating ? "/probe/mutating" : "/probe/validating", [this, phase](const HttpRequest& request) {
        probed_.at(static_cast<std::size_t>(phase)) = true;
        return HttpResponse{200, writeResponse(readReview(request.body), {}), "application/json"};
      });
    }
  }

  // False from the moment that a signal to stop has come.
  bool pause(std::chrono::milliseconds duration) {
    const timespec wait{.tv_sec = 0, .tv_nsec = std::chrono::nanoseconds(duration).count()};
    stopping_ = stopping_ || sigtimedwait(&stopSignals_, nullptr, &wait) > 0;
    return !stopping_;
  }

  void registerSelf() {
    if (registration_ &&
        registration_->apply(*webhook_->rulebook(), [this] { return pause(std::chrono::milliseconds(20)); })) {
      ready_ = true;
      log(Level::info, "in force");
      std::cout << "ownerguard is in force" << std::endl;  // NOLINT(performance-avoid-endl): a script waits for it.
    }
  }

  void reload(const Reloader::Change& change) {
    if (!change.error.empty()) {
      log(Level::error, "reload failed",
          {{"error", change.error}, {"effect", "the last good settings and policies stay in force"}});
    } else if (change.rulebook) {
      const bool isOutdated = !registration_ && webhookConfigurations(*change.rulebook, {}) !=
                                                    webhookConfigurations(*webhook_->rulebook(), {});
      webhook_->setRulebook(change.rulebook);
      log(isOutdated ? Level::warning : Level::info, "reloaded",
          {{"policies", describePolicies(*change.rulebook)},
           {"action", isOutdated ? "other writes matter now: apply the output of `ownerguard manifests` again" : ""}});
      registerSelf();
    }
  }

  ConfigurationFiles files_;
  SettingsFlags settings_;
  std::string apiServer_;
  sigset_t stopSignals_{};
  bool stopping_ = false;
  std::atomic<bool> ready_ = false;
  SelfRegistration::Probed probed_{};
  Metrics metrics_;
  // Taken down from the last to the first: the registration goes while reviews are still answered.
  std::unique_ptr<Client> client_;
  std::unique_ptr<Webhook> webhook_;
  std::unique_ptr<Listener> probes_;
  std::unique_ptr<Listener> reviews_;
  std::unique_ptr<SelfRegistration> registration_;
};

}  // namespace

int serve(const ServeFlags& flags, SettingsFlags settings) {
  const auto record = flags.report.empty() ? nullptr : std::make_unique<FindingRecord>(flags.report);
  Server(flags, std::move(settings), record.get()).run();
  return record && record->write() ? 1 : 0;
}

}  // namespace ownerguard
