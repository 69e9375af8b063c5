#include "server/trash/keeper.h"

#include <fmt/format.h>

#include <ctime>

#include "policies/graph/protection.h"
#include "policies/model/volumes.h"
#include "policies/trash/forecast.h"
#include "server/kube/event.h"
#include "server/telemetry/log.h"

namespace ownerguard {
namespace {

using namespace std::chrono_literals;
using Action = TrashStep::Action;

constexpr int kIntervalsPerSweep = 12;
// How long another replica is given to write what it has heard.
constexpr int kIntervalsOfPatience = 2;
constexpr Clock::duration kRequestTimeout = 5s;
// By then, a claim that no Pod mounts has usually gone.
constexpr Clock::duration kFirstPause = 250ms;
// No admission lasts longer than the first. Within the second, most Pods end and let their claims go.
constexpr Clock::duration kLongestDelete = 30s;
constexpr Clock::duration kLongestCascade = 5min;
// The namespace controller waits longer than this before it deletes anything.
constexpr Clock::duration kHomeLifetime = 2s;
constexpr std::int64_t kOverdueAfter = 60;

std::string describeKept(const TrashVolume& volume, const TrashRecord& record) {
  return fmt::format(
      "ownerguard trash: the claim {}/{} has gone{}, and the disk is kept {}. To undo that: ownerguard trash restore "
      "pv/{}",
      record.claimNamespace(), record.claimName(),
      record.deletedBy.empty() ? "" : " (deleted by " + inQuotes(record.deletedBy) + ')',
      record.expiresAt ? "until " + formatTimestamp(*record.expiresAt) : "while a claim asks for it", volume.name());
}

}  // namespace

TrashKeeper::TrashKeeper(Cluster& cluster, Metrics& metrics, Clock::duration interval)
    : cluster_(cluster), metrics_(metrics), interval_(interval), volumes_(cluster.api, kRequestTimeout) {
  metrics_.setTrash(measured_);
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

void TrashKeeper::setTerms(const std::optional<TrashTerms>& terms) {
  const Lock lock(mutex_);
  if (std::exchange(terms_, terms) != terms) {
    woken_ = true;
    wake_.notify_all();
  }
}

void TrashKeeper::add(Agenda::Item item) {
  const Lock lock(mutex_);
  agenda_.add(std::move(item));
  woken_ = true;
  wake_.notify_all();
}

void TrashKeeper::hearDelete(const Write& write, Lookup& lookup) {
  const Instant now = Clock::now();
  Lock lock(mutex_);
  auto [readAt, home] = homes_[write.ns];
  lock.unlock();
  if (now - readAt > kHomeLifetime) {
    const auto found = Evidence(lookup).findNamed(kNamespaceKind, "", write.ns, true).object;
    home = found ? found->content : Document();
    lock.lock();
    homes_[write.ns] = {now, home};
    lock.unlock();
  }
  const TrashRecord record = TrashRecord::ofDelete(write.oldObject, home.root(), write.user.name, write.time);
  add({.volume = volumeOf(write.oldObject),
       .due = Clock::now() + kFirstPause,
       .deletion = record.text(TrashRecord::kMaxBytes),
       .awaitedUntil = now + kLongestDelete});
}

void TrashKeeper::hearCause(const Write& write, const std::vector<DoomedClaim>& doomed) {
  const Instant now = Clock::now();
  for (const auto& [uid, volume] : doomed) {
    add({.volume = volume,
         .due = now + kIntervalsOfPatience * interval_,
         .cause = Heard::Cause{uid, write.user.name, write.kind.kind + '/' + write.name},
         .awaitedUntil = now + kLongestCascade,
         .pause = interval_});
  }
}

void TrashKeeper::hearRefusal(const TrashVolume& volume) {
  // Some stay at the gate while they are in the trash, and the sweep looks after those.
  if (volume.standing() == TrashVolume::Standing::exposed) {
    add({.volume = volume.name(), .due = Clock::now(), .refusedAt = Clock::now()});
  }
}

void TrashKeeper::run(const std::stop_token& stop) {
  Lock lock(mutex_);
  while (!stop.stop_requested()) {
    const std::optional<TrashTerms> terms = terms_;
    if (!terms) {
      measured_ = {};
      nextSweep_ = nextGateCheck_ = {};
    }
    measured_.waiting = terms ? agenda_.waitingAtGate() : 0;
    metrics_.setTrash(measured_);
    const Instant now = Clock::now();
    const Instant next = terms ? std::min({agenda_.nextDue(), nextSweep_, nextGateCheck_}) : now + 1h;
    if (!terms || next > now) {
      wake_.wait_until(lock, stop, next, [this]() REQUIRES(mutex_) { return std::exchange(woken_, false); });
      continue;
    }
    std::optional<Agenda::Item> item = agenda_.takeDue(now);
    lock.unlock();
    try {
      if (item) {
        attend(std::move(*item), *terms);
      }
      if (now >= nextGateCheck_) {
        checkGate();
      } else if (now >= nextSweep_) {
        sweep(stop);
      }
    } catch (const std::exception& error) {
      log(Level::error, "internal error", {{"error", error.what()}});
    }
    lock.lock();
  }
}

ClusterLookup TrashKeeper::lookup() { return {cluster_, {Clock::now(), Clock::now() + kRequestTimeout}}; }

void TrashKeeper::checkGate() {
  nextGateCheck_ = Clock::now() + interval_;
  ClusterLookup cluster = lookup();
  Evidence evidence(cluster);
  const Presence gate = findGate(evidence).presence;
  measured_.isGateMissing = gate != Presence::present;
  logChange("gate check", failures_["gate"],
            gate == Presence::present ? ""
            : gate == Presence::absent
                ? "the admission policy " + kGateName + " or its binding is missing, so disks are erased at once"
                : "the admission policy " + kGateName + " could not be read");
  if (gate == Presence::present) {
    nextGateCheck_ = Clock::now() + kIntervalsPerSweep * interval_;
  }
}

void TrashKeeper::scheduleExpiry(const std::string& volume, std::int64_t expiresAt) {
  const std::int64_t left = std::max<std::int64_t>(expiresAt - std::time(nullptr), 0);
  // A later sweep finds the others, which so take no memory.
  if (left <= std::chrono::ceil<std::chrono::seconds>(2 * kIntervalsPerSweep * interval_).count()) {
    add({volume, Clock::now() + std::chrono::seconds(left)});
  }
}

void TrashKeeper::sweep(const std::stop_token& stop) {
  nextSweep_ = Clock::now() + kIntervalsPerSweep * interval_;
  const std::int64_t now = std::time(nullptr);
  Metrics::Trash found{.isGateMissing = measured_.isGateMissing};
  const std::string failure = volumes_.list(Selector::having(kTrashedLabel), [&](const TrashVolume& volume) {
    const bool isInside = volume.standing() == TrashVolume::Standing::inside;
    // One that has been restored by hand still has the label.
    if (!isInside && (volume.standing() != TrashVolume::Standing::stranded ||
                      (volume.phase() == "Bound" && isRetained(volume.object())))) {
      return true;
    }
    const auto expiresAt = isInside ? volume.record()->expiresAt : std::nullopt;
    const bool expires = expiresAt && !asksForProtection(volume.object());
    ++found.volumes;
    found.bytes += volume.bytes();
    found.unexpiring += expires ? 0 : 1;
    found.overdue += expires && now - *expiresAt > kOverdueAfter ? 1 : 0;
    // Only one that is bound may turn out to have a claim.
    if (isInside || volume.phase() == "Bound") {
      scheduleExpiry(volume.name(), expiresAt.value_or(now));
    } else {
      report(volume, volume.problem());
    }
    return !stop.stop_requested();
  });
  logChange("trash sweep", failures_["sweep"], failure);
  if (failure.empty()) {
    measured_ = found;
  }
  metrics_.countTrashFailures(failure.empty() ? 0 : 1);
}

void TrashKeeper::tryAgain(Agenda::Item item) {
  item.pause = std::clamp(2 * item.pause, kFirstPause, std::max(kFirstPause, kIntervalsPerSweep * interval_));
  item.due = Clock::now() + item.pause;
  if (const Instant unclaimedAt = item.refusedAt.value_or(Instant()) + kIntervalsOfPatience * interval_;
      item.refusedAt && unclaimedAt > Clock::now()) {
    item.due = item.deletion.empty() ? unclaimedAt : std::min(item.due, unclaimedAt);
  }
  const Lock lock(mutex_);
  agenda_.putBack(std::move(item));
}

void TrashKeeper::attend(Agenda::Item item, const TrashTerms& terms) {
  const Instant began = Clock::now();
  ClusterLookup cluster = lookup();
  Evidence evidence(cluster);
  const ObjectAnswer read = evidence.findNamed(kVolumeKind, "", item.volume, true);
  if (read.presence == Presence::absent) {
    return;
  }
  const TrashVolume volume(read.object ? read.object->content.root() : Value());
  const Heard heard{item.deletion.empty() ? std::nullopt : std::optional(TrashRecord::parse(item.deletion)), item.cause,
                    item.refusedAt && began - *item.refusedAt >= kIntervalsOfPatience * interval_};
  const TrashStep step =
      read.object ? nextStep(volume, heard, terms, std::time(nullptr), evidence) : TrashStep{Action::retry};

  if (step.action == Action::retry) {
    const UnknownLookup& unread = evidence.tally().unknown.at(0);
    logChange("trash step", failures_["step"], unread.kind + " could not be read: " + unread.why);
    metrics_.countTrashFailures(1);
    tryAgain(std::move(item));
  } else if (step.action == Action::report) {
    report(volume, step.message);
  } else if (step.action == Action::await) {
    if (step.record || began < item.awaitedUntil || (item.refusedAt && !heard.isUnclaimed)) {
      tryAgain(std::move(item));
    }
  } else if (step.action != Action::none && !write(volume, step)) {
    tryAgain(std::move(item));
  } else if (step.action != Action::letGo && step.record && step.record->expiresAt) {
    scheduleExpiry(item.volume, *step.record->expiresAt);
  }
}

bool TrashKeeper::write(const TrashVolume& volume, const TrashStep& step) {
  const ApiResponse response = volumes_.patch(volume, step.patch);
  // Another replica, or Kubernetes, has changed it meanwhile.
  if (response.status == 409 || response.status == 404) {
    return false;
  }
  logChange("trash step", failures_["step"], response.failure);
  metrics_.countTrashFailures(response.ok() ? 0 : 1);
  if (!response.ok() || !step.record || step.action == Action::amend) {
    return response.ok();
  }
  const TrashRecord& record = *step.record;
  const bool isKept = step.action == Action::keep;
  log(step.message.empty() ? Level::info : Level::warning, isKept ? "volume trashed" : "volume let go",
      {{"volume", volume.name()},
       {"namespace", record.claimNamespace()},
       {"name", record.claimName()},
       {"user", record.deletedBy},
       {"expires", isKept && record.expiresAt ? formatTimestamp(*record.expiresAt) : ""},
       {"warning", step.message}});
  if (isKept) {
    ++measured_.volumes;
    measured_.bytes += volume.bytes();
    raise(volume, step.message.empty() ? "Normal" : "Warning", "Trashed", record.claimUid(),
          describeKept(volume, record) + (step.message.empty() ? "" : " (" + step.message + ')'));
  } else if (volume.isLabelled() && measured_.volumes > 0) {
    --measured_.volumes;
    measured_.bytes = std::max(measured_.bytes - volume.bytes(), 0.0);
  }
  return true;
}

void TrashKeeper::report(const TrashVolume& volume, const std::string& problem) {
  if (!std::exchange(reported_[volume.name() + ' ' + problem], true)) {
    log(Level::warning, "volume does not expire", {{"volume", volume.name()}, {"reason", problem}});
    raise(volume, "Warning", "TrashDoesNotExpire", problem,
          fmt::format(
              "ownerguard trash: this volume is kept with no end, as {}. Use `ownerguard trash restore pv/{}`, or "
              "`purge` to erase it",
              problem, volume.name()));
  }
}

void TrashKeeper::raise(const TrashVolume& volume, const char* type, const std::string& reason,
                        const std::string& occasion, const std::string& message) {
  const EventOn event{"v1", kVolumeKind.kind, "", volume.name(), volume.object()["metadata"]["uid"].string()};
  const ApiResponse response =
      volumes_.send(event.request(type, reason, fmt::format("{:x}", std::hash<std::string>()(occasion)), message));
  if (!response.ok() && response.status != 409) {
    log(Level::warning, "event not written", {{"reason", response.failure}});
  }
}

}  // namespace ownerguard
