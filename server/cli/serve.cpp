#include <algorithm>
#include <iostream>

#include "certs/directory.h"
#include "policies/model/text.h"
#include "server/admission/response.h"
#include "server/cli/commands.h"
#include "server/cli/serve_plan.h"
#include "server/files/policy_warnings.h"
#include "server/files/reloader.h"
#include "server/http/certificate_feed.h"
#include "server/http/webhook.h"
#include "server/kube/client.h"
#include "server/kube/self_registration.h"
#include "server/log.h"
#include "server/process.h"

namespace ownerguard {
namespace {

using namespace std::chrono_literals;

// For an API server to act on a changed webhook configuration.
constexpr Clock::duration kPropagation = 1s;
constexpr Limits kProbeLimits{.bodyBytes = 0, .connections = 256};

std::string describePolicies(const Rulebook& rulebook) {
  std::vector<std::string> names;
  std::ranges::transform(rulebook.policies(), std::back_inserter(names), &Policy::name);
  return firstFew(names, 20);
}

// The listeners, and all that runs until a signal comes.
class Server {
 public:
  Server(const ServeFlags& flags, SettingsFlags settings, FindingRecord* record)
      : files_(readConfiguration(settings)), settings_(std::move(settings)) {
    // A mistake in the policies is reported first, as it can be fixed without a cluster.
    auto rulebook = makeRulebook(settings_, files_);
    plan_ = planServing(flags);
    if (!plan_.ownNamespace.empty()) {
      settings_.ownNamespace = plan_.ownNamespace;
      rulebook = makeRulebook(settings_, files_);
    }
    feed_ = std::make_unique<CertificateFeed>(certificateSource(flags), [this](const certs::Bundle& bundle) {
      return !upkeep_ || upkeep_->isTrusted(bundle, kPropagation);
    });
    prepareToServe();
    signals_ = std::make_unique<StopSignals>();
    client_ = std::make_unique<Client>(plan_.access);
    webhook_ = std::make_unique<Webhook>(rulebook, *client_, metrics_, record);
    metrics_.setObserving(rulebook->settings().observe);
    listenForProbes();
    listenForReviews();
    if (flags.selfRegister) {
      const Address own{plan_.listen.isWildcard() ? "127.0.0.1" : plan_.listen.host, reviews_->address().port};
      registration_ = std::make_unique<SelfRegistration>(
          *client_, Endpoint{.url = "https://" + own.text(), .failurePolicy = "Fail", .timeoutSeconds = 10});
    } else if (plan_.upkeep) {
      upkeep_ = std::make_unique<Upkeep>(*client_, *plan_.upkeep, *rulebook,
                                         [this](const Upkeep::Health& health) { metrics_.setHealth(health); });
    }
  }

  void run() {
    const auto rulebook = webhook_->rulebook();
    followCertificates();
    reviews_->start();
    probes_->start();
    log(Level::info, "serving",
        {{"version", OWNERGUARD_VERSION},
         {"listen", reviews_->address().text()},
         {"metricsListen", probes_->address().text()},
         {"apiServer", plan_.access.server.address.text()},
         {"observe", rulebook->settings().observe ? "true" : ""},
         {"strict", rulebook->settings().strict ? "true" : ""},
         {"policies", describePolicies(*rulebook)}});
    watchForDeadRules();
    registerSelf();
    Reloader reloader(settings_, files_);
    for (std::size_t round = 1; !signals_->hasCome() && signals_->pause(500ms); ++round) {
      const bool hasNewPolicies = reload(reloader.poll());
      if (hasNewPolicies) {
        watchForDeadRules();
      }
      if (followCertificates() || hasNewPolicies) {
        registerSelf();
      }
      metrics_.countDroppedLogLines(catchUpLog());
      if (round % 20 == 0) {
        releaseFreeMemory();
      }
    }
    // Kubernetes takes a moment to stop sending us calls. A second signal cuts the wait short.
    ready_ = false;
    reviews_->drain();
    log(Level::info, "stopping");
    signals_->pause(plan_.drain);
  }

 private:
  // Whatever is wrong with the files now stops start-up. Later it is ignored.
  CertificateFeed::Source certificateSource(const ServeFlags& flags) {
    const auto readClientCa = [path = flags.clientCa] {
      std::string pem = path.empty() ? "" : certs::readPem(path);
      if (!path.empty() && certs::describe(pem).empty()) {
        throw InputError("--client-ca: " + path + " holds no PEM certificate, or is cut off");
      }
      return pem;
    };
    readClientCa();
    std::function<std::optional<certs::Bundle>()> readBundle = [this] { return upkeep_->sharedCertificate(); };
    if (!flags.certDir.empty()) {
      makeTlsContext(certs::loadOrIssue(flags.certDir, plan_.certificateHosts));
      readBundle = [directory = flags.certDir] { return certs::readDirectory(directory); };
    } else if (flags.certSecret.empty()) {
      readBundle = [bundle = certs::issue(plan_.certificateHosts)] { return bundle; };
    }
    return [readBundle, readClientCa] {
      const auto bundle = readBundle();
      return bundle ? std::optional(CertificateFeed::Material{*bundle, readClientCa()}) : std::nullopt;
    };
  }

  void listenForProbes() {
    probes_ = std::make_unique<Listener>(plan_.metricsListen, Listener::Options{.limits = kProbeLimits});
    probes_->get("/healthz", [] { return HttpResponse{200, "ok\n"}; });
    probes_->get("/readyz", [this] { return ready_ ? HttpResponse{200, "ok\n"} : HttpResponse{503, "not ready\n"}; });
    probes_->get("/metrics",
                 [this] { return HttpResponse{200, metrics_.text(), "text/plain; version=0.0.4; charset=utf-8"}; });
  }

  void listenForReviews() {
    const auto onRefusal = [this](Refusal refusal, std::string_view detail) { webhook_->noteRefusal(refusal, detail); };
    reviews_ = std::make_unique<Listener>(plan_.listen, Listener::Options{.secure = true, .onRefusal = onRefusal});
    for (const Phase phase : {Phase::mutating, Phase::validating}) {
      reviews_->post(phase == Phase::mutating ? "/mutate" : "/validate",
                     [this, phase](const HttpRequest& request) { return webhook_->answer(phase, request); });
      reviews_->post("/probe/" + std::string(nameOf(phase)),
                     [this, phase](const HttpRequest& request) { return webhook_->answerProbe(phase, request); });
    }
  }

  // Returns whether another certificate is served now.
  bool followCertificates() {
    const CertificateFeed::Change change = feed_->poll(Clock::now());
    if (!change.error.empty()) {
      metrics_.countReload(Metrics::Reloaded::certificate, false);
      log(Level::error, "certificate ignored", {{"error", change.error}, {"effect", "the last good one stays in use"}});
    }
    if (change.context) {
      reviews_->setTls(change.context);
      const certs::Certificate served = certs::describe(feed_->bundles().front().certificate).front();
      metrics_.setCertificateExpiry(served.notAfter);
      metrics_.countReload(Metrics::Reloaded::certificate, true);
      log(Level::info, "certificate in use",
          {{"fingerprint", served.fingerprint}, {"expires", certs::toText(served.notAfter)}});
      // Readiness does not depend on the API server beyond this, as without it we still answer, by allowing.
      ready_ = ready_ || !registration_;
    }
    if (upkeep_ && (change.isWaiting || change.context)) {
      upkeep_->setCertificates(feed_->bundles());
    }
    return change.context != nullptr;
  }

  // On a thread of its own, as the API server may be away. It looks again now and then, since CRDs come and go.
  void watchForDeadRules() {
    deadRuleWatch_ = std::jthread([this, rulebook = webhook_->rulebook()](const std::stop_token& stop) {
      std::set<std::string> told;
      std::mutex mutex;
      std::unique_lock lock(mutex);
      do {
        std::vector<std::string> warnings = policyWarnings(*rulebook);
        std::ranges::copy(policyWarnings(*rulebook, webhook_->cluster(), {Clock::now(), Clock::now() + 2s}),
                          std::back_inserter(warnings));
        for (const std::string& warning : warnings) {
          if (told.insert(warning).second) {
            log(Level::warning, "policy warning", {{"warning", warning}});
          }
        }
        std::condition_variable_any().wait_for(lock, stop, 1min, [] { return false; });
      } while (!stop.stop_requested());
    });
  }

  void registerSelf() {
    if (!registration_) {
      return;
    }
    std::vector<std::string> cas;
    std::ranges::transform(certs::anchorsOf(feed_->bundles().at(0)), std::back_inserter(cas), &certs::Certificate::pem);
    if (registration_->apply(*webhook_->rulebook(), cas, [this] { return signals_->pause(20ms); })) {
      ready_ = true;
      log(Level::info, "in force");
      std::cout << "ownerguard is in force" << std::endl;  // NOLINT(performance-avoid-endl): a script waits for it.
    }
  }

  // Returns whether other policies are in force now.
  bool reload(const Reloader::Change& change) {
    if (!change.error.empty()) {
      metrics_.countReload(Metrics::Reloaded::policies, false);
      log(Level::error, "reload failed",
          {{"error", change.error}, {"effect", "the last good settings and policies stay in force"}});
    }
    if (!change.rulebook) {
      return false;
    }
    const bool isOutdated =
        !registration_ && !upkeep_ &&
        webhookConfigurations(*change.rulebook, {}) != webhookConfigurations(*webhook_->rulebook(), {});
    webhook_->setRulebook(change.rulebook);
    if (upkeep_) {
      upkeep_->setRulebook(*change.rulebook);
    }
    metrics_.countReload(Metrics::Reloaded::policies, true);
    metrics_.setObserving(change.rulebook->settings().observe);
    log(isOutdated ? Level::warning : Level::info, "reloaded",
        {{"policies", describePolicies(*change.rulebook)},
         {"action", isOutdated ? "other writes matter now: apply the output of `ownerguard manifests` again" : ""}});
    return true;
  }

  ConfigurationFiles files_;
  SettingsFlags settings_;
  ServePlan plan_;
  std::atomic<bool> ready_ = false;
  Metrics metrics_;
  // Taken down from the last to the first: the registration goes while reviews are still answered.
  std::unique_ptr<CertificateFeed> feed_;
  std::unique_ptr<StopSignals> signals_;
  std::unique_ptr<Client> client_;
  std::unique_ptr<Webhook> webhook_;
  std::unique_ptr<Listener> probes_;
  std::unique_ptr<Listener> reviews_;
  std::jthread deadRuleWatch_;
  std::unique_ptr<Upkeep> upkeep_;
  std::unique_ptr<SelfRegistration> registration_;
};

}  // namespace

int serve(const ServeFlags& flags, SettingsFlags settings) {
  const auto record = flags.report.empty() ? nullptr : std::make_unique<FindingRecord>(flags.report);
  Server(flags, std::move(settings), record.get()).run();
  return record && record->write() ? 1 : 0;
}

}  // namespace ownerguard
