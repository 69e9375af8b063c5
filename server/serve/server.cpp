#include "server/serve/server.h"

#include <algorithm>

#include "base/files.h"
#include "base/text.h"
#include "certs/directory.h"
#include "server/config/reloader.h"
#include "server/http/certificate_feed.h"
#include "server/kube/client.h"
#include "server/registration/backstop.h"
#include "server/registration/self_registration.h"
#include "server/serve/policy_watch.h"
#include "server/serve/process.h"
#include "server/serve/routes.h"
#include "server/telemetry/log.h"

namespace ownerguard {
namespace {

using namespace std::chrono_literals;

// For an API server to act on a changed webhook configuration.
constexpr Clock::duration kPropagation = 1s;
constexpr Clock::duration kLongestBetweenReads = 3s;
constexpr Clock::duration kUsualInterval = 5s;

std::string describePolicies(const Rulebook& rulebook) {
  std::vector<std::string> names;
  std::ranges::transform(rulebook.policies(), std::back_inserter(names), &Policy::name);
  // The packs come first, and would hide a user's own.
  std::ranges::reverse(names);
  return firstFew(names, 20);
}

// The listeners, and all that runs until a signal comes.
class Server {
 public:
  Server(ServePlan plan, const SettingsFlags& settings, Configuration configuration) : plan_(std::move(plan)) {
    feed_ = std::make_unique<CertificateFeed>(certificateSource(), [this](const certs::Bundle& bundle) {
      return !sync_ || sync_->isTrusted(bundle, kPropagation);
    });
    prepareToServe();
    signals_ = std::make_unique<StopSignals>();
    client_ = std::make_unique<Client>(plan_.access);
    configuration.objects = PolicyListing::read(*client_, 2s).load();
    reloader_ = std::make_unique<Reloader>(settings, configuration);
    const auto rulebook = reloader_->rulebook();
    handler_ = std::make_unique<ReviewHandler>(rulebook, *client_, metrics_, plan_.observer,
                                               plan_.sync ? plan_.sync->interval : kUsualInterval);
    measureWhatIsInForce();
    probes_ = listenForProbes(plan_.metricsListen, ready_, metrics_);
    reviews_ = listenForReviews(plan_.listen, *handler_, metrics_);
    if (plan_.selfRegister) {
      const Address own{plan_.listen.isWildcard() ? "127.0.0.1" : plan_.listen.host, reviews_->address().port};
      registration_ = std::make_unique<SelfRegistration>(*client_, Endpoint{.url = "https://" + own.text(),
                                                                            .failurePolicy = "Fail",
                                                                            .timeoutSeconds = 10,
                                                                            .seesEveryWrite = plan_.seesEveryWrite});
    } else if (plan_.sync) {
      sync_ = std::make_unique<InstallationSync>(*client_, *plan_.sync, *rulebook, metrics_, gaps(false));
    }
  }

  void run() {
    const auto rulebook = handler_->rulebook();
    followCertificates();
    followTrashSettings();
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
    watch_ = std::make_unique<PolicyWatch>(
        *client_, handler_->cluster(), metrics_,
        std::min(kLongestBetweenReads, plan_.sync ? plan_.sync->interval : kLongestBetweenReads), inForce());
    registerSelf();
    for (std::size_t round = 1; !signals_->hasCome() && signals_->pause(500ms); ++round) {
      const bool hasNewPolicies = reload(reloader_->poll(watch_->objects()));
      if (followCertificates() || hasNewPolicies) {
        registerSelf();
      }
      followTrashSettings();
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
  CertificateFeed::Source certificateSource() {
    const auto readClientCa = [path = plan_.clientCa] {
      std::string pem = path.empty() ? "" : readFile(path).text;
      if (!path.empty() && certs::describe(pem).empty()) {
        throw InputError("--client-ca: " + path + " holds no PEM certificate, or is cut off");
      }
      return pem;
    };
    readClientCa();
    std::function<std::optional<certs::Bundle>()> readBundle = [this] { return sync_->sharedCertificate(); };
    if (!plan_.certDir.empty()) {
      makeTlsContext(certs::loadOrIssue(plan_.certDir, plan_.certificateHosts));
      readBundle = [directory = plan_.certDir] { return certs::readDirectory(directory); };
    } else if (!plan_.sync || plan_.sync->secret.empty()) {
      readBundle = [bundle = certs::issue(plan_.certificateHosts)] { return bundle; };
    }
    return [readBundle, readClientCa] {
      const auto bundle = readBundle();
      return bundle ? std::optional(CertificateFeed::Material{*bundle, readClientCa()}) : std::nullopt;
    };
  }

  // Returns whether another certificate is served now.
  bool followCertificates() {
    const CertificateFeed::Change change = feed_->poll(Clock::now());
    if (!change.error.empty()) {
      metrics_.countReload("certificate", false);
      log(Level::error, "certificate ignored", {{"error", change.error}, {"effect", "the last good one stays in use"}});
    }
    if (change.context) {
      reviews_->setTls(change.context);
      const certs::Certificate served = certs::describe(feed_->bundles().front().certificate).front();
      metrics_.setCertificateExpiry(served.notAfter);
      metrics_.countReload("certificate", true);
      log(Level::info, "certificate in use",
          {{"fingerprint", served.fingerprint}, {"expires", certs::toText(served.notAfter)}});
      // Readiness does not depend on the API server beyond this, as without it we still answer, by allowing.
      ready_ = ready_ || !registration_;
    }
    if (sync_ && (change.isWaiting || change.context)) {
      sync_->setCertificates(feed_->bundles());
    }
    return change.context != nullptr;
  }

  // While it is switched off, the gate holds what is deleted, and nothing expires.
  void followTrashSettings() {
    const Settings& settings = reloader_->rulebook()->settings();
    const bool isOn = settings.keepsTrash() && !(sync_ && sync_->isSwitchedOff());
    handler_->trash().setTerms(isOn ? std::optional(settings.trash.terms) : std::nullopt);
  }

  PolicyWatch::InForce inForce() const { return {reloader_->rulebook(), reloader_->configuration().objects}; }

  RulebookGaps gaps(bool hasFailedReload) const {
    const auto& objects = reloader_->configuration().objects;
    RulebookGaps gaps{objects == nullptr, hasFailedReload};
    if (objects) {
      std::ranges::transform(objects->skipped(), std::back_inserter(gaps.skipped), &PolicyObjects::Skipped::name);
    }
    return gaps;
  }

  void measureWhatIsInForce() {
    const Rulebook& rulebook = *reloader_->rulebook();
    Metrics::InForce measured{.rules = {kPolicyInvalid},
                              .skippedObjects = gaps(false).skipped.size(),
                              .isObserving = rulebook.settings().observe};
    for (const Rulebook::Listing& listing : rulebook.listings()) {
      measured.rules.insert(listing.name);
    }
    for (const Exception& exception : rulebook.settings().exceptions) {
      measured.expiries[exception.name] = exception.expires;
    }
    metrics_.setInForce(measured);
  }

  void registerSelf() {
    if (!registration_) {
      return;
    }
    std::vector<std::string> cas;
    std::ranges::transform(certs::anchorsOf(feed_->bundles().at(0)), std::back_inserter(cas), &certs::Certificate::pem);
    if (registration_->apply(*handler_->rulebook(), cas, [this] { return signals_->pause(20ms); })) {
      ready_ = true;
      log(Level::info, "in force");
      plan_.onInForce();
    }
  }

  // Returns whether other policies are in force now.
  bool reload(const Reloader::Change& change) {
    if (!change.error.empty()) {
      metrics_.countReload("policies", false);
      if (sync_) {
        sync_->noteFailedReload();
      }
      log(Level::error, "reload failed",
          {{"error", change.error}, {"effect", "the last good settings and policies stay in force"}});
    }
    if (!change.rulebook) {
      return false;
    }
    const bool isOutdated =
        !registration_ && !sync_ && manifestsOf(*change.rulebook, {}) != manifestsOf(*handler_->rulebook(), {});
    handler_->setRulebook(change.rulebook);
    if (sync_) {
      sync_->setRulebook(*change.rulebook, gaps(!change.error.empty()));
    }
    watch_->setInForce(inForce());
    if (change.error.empty()) {
      metrics_.countReload("policies", true);
    }
    measureWhatIsInForce();
    log(isOutdated ? Level::warning : Level::info, "reloaded",
        {{"policies", describePolicies(*change.rulebook)},
         {"action", isOutdated ? "other writes matter now: apply the output of `ownerguard manifests` again" : ""}});
    return true;
  }

  ServePlan plan_;
  std::unique_ptr<Reloader> reloader_;
  std::atomic<bool> ready_ = false;
  Metrics metrics_;
  // Taken down from the last to the first: the registration goes while reviews are still answered.
  std::unique_ptr<CertificateFeed> feed_;
  std::unique_ptr<StopSignals> signals_;
  std::unique_ptr<Client> client_;
  std::unique_ptr<ReviewHandler> handler_;
  std::unique_ptr<Listener> probes_;
  std::unique_ptr<Listener> reviews_;
  std::unique_ptr<PolicyWatch> watch_;
  std::unique_ptr<InstallationSync> sync_;
  std::unique_ptr<SelfRegistration> registration_;
};

}  // namespace

void runServer(ServePlan plan, SettingsFlags settings, const Configuration& configuration) {
  settings.hasNoGate = plan.selfRegister;
  Server(std::move(plan), settings, configuration).run();
}

}  // namespace ownerguard
