#include "server/serve/policy_watch.h"

#include <algorithm>
#include <utility>

#include "server/config/policy_status.h"
#include "server/registration/backstop.h"
#include "server/serve/policy_warnings.h"
#include "server/telemetry/log.h"

namespace ownerguard {

using namespace std::chrono_literals;

PolicyWatch::PolicyWatch(Api& api, Cluster& cluster, Metrics& metrics, Clock::duration interval, InForce inForce)
    : api_(api),
      cluster_(cluster),
      metrics_(metrics),
      interval_(interval),
      objects_(inForce.objects),
      inForce_(std::move(inForce)) {
  metrics_.setObjectsAreRead(inForce_.objects != nullptr);
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

void PolicyWatch::setInForce(InForce inForce) {
  const Lock lock(mutex_);
  inForce_ = std::move(inForce);
  isNew_ = true;
  wake_.notify_all();
}

void PolicyWatch::run(const std::stop_token& stop) {
  Instant nextReport;
  bool hasStatusesToWrite = false;
  Lock lock(mutex_);
  while (!stop.stop_requested()) {
    const InForce inForce = inForce_;
    // CRDs come and go. Any more often, and replicas with different files would fight over a status.
    const bool isDue = std::exchange(isNew_, false) || Clock::now() >= nextReport;
    lock.unlock();
    try {
      if (isDue) {
        nextReport = Clock::now() + 1min;
        hasStatusesToWrite = true;
        findWarnings(inForce);
      }
      const PolicyListing listing = stop.stop_requested() ? PolicyListing() : read();
      if (hasStatusesToWrite && inForce.objects && listing.failure.empty()) {
        hasStatusesToWrite = !writeStatuses(inForce, listing);
      }
    } catch (const std::exception& error) {
      log(Level::error, "internal error", {{"error", error.what()}});
    }
    lock.lock();
    wake_.wait_for(lock, stop, interval_, [this]() REQUIRES(mutex_) { return isNew_; });
  }
}

PolicyListing PolicyWatch::read() {
  PolicyListing listing = PolicyListing::read(api_, 5s);
  logChange("policy sync", readFailure_, listing.failure);
  metrics_.setObjectsAreRead(listing.failure.empty());
  objects_.set(listing.load(objects_.get()));
  return listing;
}

void PolicyWatch::findWarnings(const InForce& inForce) {
  const Rulebook& rulebook = *inForce.rulebook;
  tooLarge_ = Backstop::of(rulebook).tooLarge;
  warnings_ = policyWarnings(rulebook);
  for (std::string& warning : policyWarnings(rulebook, cluster_, {Clock::now(), Clock::now() + 2s})) {
    if (std::ranges::count(warnings_, warning) == 0) {
      warnings_.push_back(std::move(warning));
    }
  }
  const std::set<std::string> earlier = std::exchange(told_, {});
  const auto tell = [&](std::string_view message, std::string_view key, const std::string& text) {
    if (told_.insert(text).second && !earlier.contains(text)) {
      log(Level::warning, message, {{key, text}});
    }
  };
  for (const std::string& warning : warnings_) {
    tell("policy warning", "warning", warning);
  }
  if (inForce.objects) {
    for (const PolicyObjects::Skipped& skipped : inForce.objects->skipped()) {
      tell("policy skipped", "error", skipped.why);
    }
  }
}

bool PolicyWatch::writeStatuses(const InForce& inForce, const PolicyListing& listing) {
  // Hundreds of them must not hold up the next read.
  const Instant deadline = Clock::now() + 2s;
  bool isDone = true;
  std::string failure;
  for (const PolicyListing::Item& item : listing.items) {
    const std::string patch = statusPatchFor(item.object, *inForce.objects, *inForce.rulebook, warnings_, tooLarge_);
    if (patch.empty()) {
      continue;
    }
    if (Clock::now() > deadline) {
      isDone = false;
      break;
    }
    const ApiResponse response = api_.sendOne({item.path + "/status?fieldManager=ownerguard", patch, "PATCH"});
    isDone = isDone && (response.ok() || response.status == 403);
    failure = response.ok() || response.status == 404 || response.status == 409 ? failure : response.failure;
    if (response.status == 403) {
      break;
    }
  }
  logChange("policy status", writeFailure_, failure);
  return isDone;
}

}  // namespace ownerguard
