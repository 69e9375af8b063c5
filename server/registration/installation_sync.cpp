#include "server/registration/installation_sync.h"

#include <algorithm>
#include <utility>

#include "server/registration/self_check.h"
#include "server/telemetry/log.h"

namespace ownerguard {
namespace {

using namespace std::chrono_literals;
using State = ConfigurationPatcher::State;

// After a change the rounds come quickly, and then slow down to the interval.
constexpr Clock::duration kShortestPause = 100ms;
constexpr int kIntervalsPerCheck = 6;

}  // namespace

InstallationSync::InstallationSync(Api& api, Options options, const Rulebook& rulebook, Metrics& metrics,
                                   RulebookGaps gaps)
    : api_(api),
      options_(std::move(options)),
      metrics_(metrics),
      configurations_{Configuration{Phase::mutating, {options_.revision, options_.caOverlap}},
                      Configuration{Phase::validating, {options_.revision, options_.caOverlap}}} {
  if (!options_.secret.empty()) {
    secret_.emplace(api_, options_.ns, options_.secret, options_.demand);
  }
  setRulebook(rulebook, std::move(gaps));
  metrics_.setHealth(health_);
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

void InstallationSync::setRulebook(const Rulebook& rulebook, RulebookGaps gaps) {
  Endpoint endpoint = options_.endpoint;
  endpoint.probeNamespace = options_.ns;
  endpoint.probeValues = {kReachProbe, kGuardProbe};
  std::vector<std::string> whole = webhookConfigurations(rulebook, endpoint);
  // Only our own dry run can fail on this, and the error then says why the API server cannot reach us.
  endpoint.failurePolicy = "Fail";
  endpoint.probeValues = {kReachProbe};
  auto backstop = std::make_shared<const Backstop>(Backstop::of(rulebook, endpoint.name));
  const Lock lock(mutex_);
  whole_ = std::move(whole);
  backstop_ = std::move(backstop);
  gaps_ = std::move(gaps);
  probeAlone_ = probeConfigurations(endpoint);
  woken_ = true;
  wake_.notify_all();
}

void InstallationSync::noteFailedReload() {
  const Lock lock(mutex_);
  gaps_.hasFailedReload = true;
}

void InstallationSync::setCertificates(std::vector<certs::Bundle> certificates) {
  const Lock lock(mutex_);
  certificates_ = std::move(certificates);
  woken_ = true;
  wake_.notify_all();
}

std::optional<certs::Bundle> InstallationSync::sharedCertificate() const {
  const Lock lock(mutex_);
  return keyring_.current.certificate.empty() ? std::nullopt : std::optional(keyring_.current);
}

bool InstallationSync::isTrusted(const certs::Bundle& bundle, Clock::duration duration) const {
  const std::vector<certs::Certificate> anchors = certs::anchorsOf(bundle);
  const Lock lock(mutex_);
  return std::ranges::all_of(anchors, [&](const certs::Certificate& anchor) REQUIRES(mutex_) {
    const auto found = trustedSince_.find(anchor.fingerprint);
    return found != trustedSince_.end() && Clock::now() - found->second >= duration;
  });
}

void InstallationSync::run(const std::stop_token& stop) {
  for (Clock::duration pause = kShortestPause; !stop.stop_requested();) {
    for (const auto step : {&InstallationSync::syncSecret, &InstallationSync::syncConfigurations,
                            &InstallationSync::syncBackstop, &InstallationSync::checkThatWeAreCalled}) {
      try {
        if (!stop.stop_requested()) {
          (this->*step)();
        }
      } catch (const std::exception& error) {
        log(Level::error, "internal error", {{"error", error.what()}});
      }
    }
    metrics_.setHealth(health_);
    pause = std::min(options_.interval, std::exchange(isChanging_, false) ? kShortestPause : 2 * pause);
    Lock lock(mutex_);
    if (wake_.wait_for(lock, stop, pause, [this]() REQUIRES(mutex_) { return std::exchange(woken_, false); })) {
      pause = kShortestPause;
    }
  }
}

bool InstallationSync::note(const std::string& task, const std::string& failure) {
  logChange(task, failures_[task], failure);
  return failure.empty();
}

void InstallationSync::syncSecret() {
  if (!secret_) {
    return;
  }
  CertificateSecret& secret = *secret_;
  const CertificateSecret::Outcome outcome =
      secret.sync([this](const certs::Bundle& next) { return isTrusted(next, options_.caOverlap); });
  health_.secretIsInStep = note("secret sync", outcome.failure);
  isChanging_ = isChanging_ || outcome.isChanging;
  const Lock lock(mutex_);
  keyring_ = secret.keyring();
}

void InstallationSync::syncConfigurations() {
  Lock lock(mutex_);
  const std::vector<std::string> whole = whole_;
  const std::vector<std::string> probeAlone = probeAlone_;
  leadingWith_ = backstop_;
  const bool isComplete = !gaps_.lacksObjects;
  std::vector<certs::Bundle> certificates = certificates_;
  certificates.insert(certificates.end(), {keyring_.current, keyring_.next});
  lock.unlock();

  ConfigurationPatcher::Wanted wanted{.certificateFits = certs::covers(certificates.front(), {options_.host}),
                                      .isComplete = isComplete};
  for (const certs::Bundle& certificate : certificates) {
    std::ranges::move(certs::anchorsOf(certificate), std::back_inserter(wanted.cas));
  }
  for (const Backstop::Object& object : leadingWith_->objects) {
    wanted.alongside += textOf(object.whole);
  }
  if (wanted.cas.empty()) {
    leadingWith_.reset();
    return;
  }
  ProbeResult reach;
  if (std::ranges::count(configurations_, State::unreached, &Configuration::state) > 0) {
    reach = sendProbe(api_, options_.ns, kReachProbe);
  }
  std::string failure;
  for (Configuration& configuration : configurations_) {
    const auto index = static_cast<std::size_t>(configuration.phase);
    wanted.whole = whole[index];
    wanted.probeAlone = probeAlone[index];
    wanted.isReached = reach.answered.at(index);
    const std::string outcome = sync(configuration, wanted);
    failure = failure.empty() ? outcome : failure;
  }
  const bool isOff = std::ranges::count(configurations_, State::off, &Configuration::state) > 0;
  isSwitchedOff_ = isOff;
  if (std::exchange(health_.isSwitchedOff, isOff) != isOff) {
    log(Level::warning, isOff ? "switched off" : "switched on");
  }
  if (failure.empty()) {
    lock.lock();
    auto earlier = std::exchange(trustedSince_, {});
    for (const certs::Certificate& ca : wanted.cas) {
      trustedSince_[ca.fingerprint] = earlier.try_emplace(ca.fingerprint, Clock::now()).first->second;
    }
    lock.unlock();
    failure = isOff || reach.failure.empty() ? "" : "waiting for the API server to reach us: " + reach.failure;
  }
  health_.configurationsAreInStep = note("registration", failure);
}

std::string InstallationSync::sync(Configuration& configuration, const ConfigurationPatcher::Wanted& wanted) {
  const std::string path = configurationPath(configuration.phase, options_.endpoint.name);
  ApiResponse response;
  // Replicas often see the same thing to do at the same moment. The one that loses looks again.
  for (int attempt = 0; attempt < 3; ++attempt) {
    response = api_.sendOne({path});
    if (!response.ok()) {
      leadingWith_.reset();
      break;
    }
    const ConfigurationPatcher::Plan plan = configuration.patcher.plan(response.body.root(), wanted, Clock::now());
    if (!plan.patch.empty()) {
      response = api_.sendOne({path + "?fieldManager=ownerguard", plan.patch, "PATCH"});
    }
    if (response.ok() && (std::exchange(configuration.state, plan.state) != plan.state || !plan.patch.empty())) {
      isChanging_ = true;
      nextCheck_ = {};
      if (!plan.patch.empty()) {
        log(Level::info, "registered", {{"phase", nameOf(configuration.phase)}});
      }
    }
    if (!plan.leads) {
      leadingWith_.reset();
    }
    if (response.status != 409) {
      break;
    }
  }
  return response.failure;
}

// Narrowing it lets go of what it holds within seconds. So it is left as it is while ownerguard is switched off.
void InstallationSync::syncBackstop() {
  Lock lock(mutex_);
  const auto backstop = backstop_;
  std::vector<std::string> unstated = gaps_.skipped;
  bool mayChange = backstop == leadingWith_ && !gaps_.hasFailedReload && !gaps_.lacksObjects;
  lock.unlock();
  std::ranges::copy(backstop->tooLarge, std::back_inserter(unstated));
  std::string failure;
  bool keepsEarlier = false;
  for (const auto& [path, whole] : backstop->objects) {
    ApiResponse response = api_.sendOne({path});
    const Document stored = response.body;
    const Value storedSpec = stored.root()["spec"];
    Json spec = whole["spec"];
    Json held = response.ok() ? jsonOf(storedSpec) : Json::object();
    // What an earlier form of a policy holds stays held, and the rest goes on changing.
    if (spec.contains("validations")) {
      keepsEarlier = keepValidations(spec, storedSpec, unstated);
      held.emplace("validations", Json::array());
    } else if (keepsEarlier) {
      keepResources(spec, storedSpec);
    }
    // A binding is not narrowed while its policy is unknown.
    mayChange = mayChange && (response.ok() || response.status == 404);
    const bool isEmptied = held.contains("validations") && held["validations"].empty();
    const std::string target = path + "?fieldManager=ownerguard";
    std::optional<ApiRequest> request;
    if (response.status == 404) {
      // A permission to create can be limited to a name only where the path holds that name.
      request = {target, textOf(whole), "APPLY"};
    } else if (response.ok() && (mayChange || isEmptied) && !satisfies(held, spec)) {
      const Json version{{"resourceVersion", stored.root()["metadata"]["resourceVersion"].text()}};
      request = {target, textOf({{"metadata", version}, {"spec", spec}}), "PATCH"};
    }
    if (request) {
      // The API server compiles every expression first.
      response = api_.sendOne(*request, Clock::now() + 30s);
      isChanging_ = isChanging_ || response.ok() || response.status == 409;
    }
    if (request && response.ok()) {
      log(Level::info, "backstop written",
          {{"kind", whole["kind"].get<std::string>()},
           {"name", whole["metadata"]["name"].get<std::string>()},
           {"field", "spec"}});
    }
    failure = failure.empty() && response.status != 409 ? response.failure : failure;
  }
  health_.backstopIsInStep = note("backstop sync", failure);
}

void InstallationSync::checkThatWeAreCalled() {
  if (std::ranges::count(configurations_, State::guarding, &Configuration::state) < 2) {
    health_.isCalled = false;
  } else if (!isChanging_ && Clock::now() >= nextCheck_) {
    const bool wasCalled = health_.isCalled;
    health_.isCalled = note("self-check", sendProbe(api_, options_.ns, kGuardProbe).failure);
    nextCheck_ = health_.isCalled ? Clock::now() + kIntervalsPerCheck * options_.interval : Instant();
    if (health_.isCalled && !wasCalled) {
      log(Level::info, "in force");
    }
  }
}

}  // namespace ownerguard
