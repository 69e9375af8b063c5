#include "server/telemetry/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "base/mutex.h"

namespace ownerguard {

struct Metrics::Families {
  using Counter = prometheus::Counter;
  using Counters = prometheus::Family<Counter>;
  using Gauges = prometheus::Family<prometheus::Gauge>;

  // What every review touches, found once.
  struct Reviews {
    Counter& allowed;
    Counter& denied;
    Counter& malformed;
    prometheus::Histogram& seconds;
  };

  Counters& counters(const std::string& name, const std::string& help) {
    return prometheus::BuildCounter().Name("ownerguard_" + name).Help(help).Register(registry);
  }

  Gauges& gauges(const std::string& name, const std::string& help) {
    return prometheus::BuildGauge().Name("ownerguard_" + name).Help(help).Register(registry);
  }

  Reviews reviewsOf(const std::string& name) {
    const auto counter = [&](const char* result) -> Counter& {
      return reviews.Add({{"phase", name}, {"result", result}});
    };
    const prometheus::Histogram::BucketBoundaries bounds{0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025,
                                                         0.1,    0.25,    0.5,   1,      2.5,  10};
    return {counter("allowed"), counter("denied"), counter("malformed"), durations.Add({{"phase", name}}, bounds)};
  }

  // Counts in a series that is labelled with a rule's name.
  void count(Counters& family, const prometheus::Labels& labels) {
    const Lock lock(mutex);
    Counter& counter = family.Add(labels);
    counter.Increment();
    byRule.try_emplace(&counter, &family, labels.at("rule"));
  }

  const Reviews& in(std::string_view phase) const { return phase == "mutating" ? mutating : validating; }

  prometheus::Registry registry;
  Mutex mutex;
  std::map<Counter*, std::pair<Counters*, std::string>> byRule GUARDED_BY(mutex);
  std::map<std::string, prometheus::Gauge*> byException GUARDED_BY(mutex);
  Counters& reviews = counters("reviews_total", "Admission reviews, by phase and result.");
  Counters& findings = counters("findings_total", "Faults found, by rule or policy and the mode applied.");
  Counters& repairs = counters("repairs_total", "Repairs made, by rule or policy.");
  Counters& lookups = counters("lookups_total", "Lookups, by answer. An unknown answer allows the write.");
  Counters& refusals = counters("refusals_total", "Requests and connections that got no judgement, by reason.");
  Counters& reloads = counters("reloads_total", "Changes of the policies or the certificate, by result.");
  Counters& rounds = counters("sync_rounds_total", "Rounds of keeping an installation in step.");
  Counter& droppedLines = counters("log_lines_dropped_total", "Lines that the log's reader had no room for.").Add({});
  prometheus::Family<prometheus::Histogram>& durations = prometheus::BuildHistogram()
                                                             .Name("ownerguard_review_duration_seconds")
                                                             .Help("From a review's first byte to its verdict.")
                                                             .Register(registry);
  Gauges& lastReload = gauges("last_reload_success", "0 while the latest change is being ignored.");
  Gauges& build = gauges("build_info", "Always 1.");
  Gauges& expiry = gauges("certificate_expiry_timestamp_seconds", "When the certificate in use expires.");
  Gauges& observing = gauges("observing", "1 while only what `enforce` names is denied or patched.");
  Gauges& exceptions = gauges("exception_expiry_timestamp_seconds", "When each exception in force expires.");
  Gauges& skipped = gauges("policy_objects_skipped", "Policy objects and exceptions that do not load.");
  Gauges& switchedOff = gauges("switched_off", "1 while a webhook configuration is switched off.");
  Gauges& called = gauges("self_check_success", "1 if the API server called both webhooks for the last dry run.");
  Gauges& inStep =
      gauges("sync_success",
             "0 while the Secret, the configurations, the backstop or the policy objects cannot be kept in step.");
  prometheus::Gauge& trashed = gauges("trash_volumes", "Volumes in the trash.").Add({});
  prometheus::Gauge& trashedBytes = gauges("trash_bytes", "Their capacity.").Add({});
  prometheus::Gauge& overdue =
      gauges("trash_overdue_volumes", "Those that are over a minute past their expiry.").Add({});
  prometheus::Gauge& unexpiring = gauges("trash_unexpiring_volumes", "Those that are kept with no end.").Add({});
  prometheus::Gauge& waiting =
      gauges("trash_waiting_volumes", "Volumes that wait at the gate for this replica.").Add({});
  prometheus::Gauge& gateMissing =
      gauges("trash_gate_missing", "1 while the trash is on and its gate is not found.").Add({});
  Counter& trashFailures = counters("trash_failures_total", "Reads and patches for the trash that failed.").Add({});
  Reviews mutating = reviewsOf("mutating");
  Reviews validating = reviewsOf("validating");
  Counter& present = lookups.Add({{"answer", "present"}});
  Counter& absent = lookups.Add({{"answer", "absent"}});
  Counter& unknown = lookups.Add({{"answer", "unknown"}});
};

// Series that an alert reads start at once: Prometheus cannot see the increase that creates one.
Metrics::Metrics() : families_(std::make_unique<Families>()) {
  families_->build.Add({{"version", OWNERGUARD_VERSION}}).Set(1);
  for (const char* const what : {"policies", "certificate"}) {
    families_->reloads.Add({{"what", what}, {"result", "success"}});
    families_->reloads.Add({{"what", what}, {"result", "failure"}});
    families_->lastReload.Add({{"what", what}}).Set(1);
  }
}

Metrics::~Metrics() = default;

void Metrics::countReview(std::string_view phase, bool isDenied, Clock::duration took) {
  const Families::Reviews& reviews = families_->in(phase);
  (isDenied ? reviews.denied : reviews.allowed).Increment();
  reviews.seconds.Observe(std::chrono::duration<double>(took).count());
}

void Metrics::countMalformedReview(std::string_view phase) { families_->in(phase).malformed.Increment(); }

void Metrics::countFinding(const std::string& rule, std::string_view mode) {
  families_->count(families_->findings, {{"rule", rule}, {"mode", std::string(mode)}});
}

void Metrics::countRepair(const std::string& rule) { families_->count(families_->repairs, {{"rule", rule}}); }

void Metrics::countLookups(std::size_t present, std::size_t absent, std::size_t unknown) {
  for (const auto& [counter, count] :
       {std::pair{&families_->present, present}, {&families_->absent, absent}, {&families_->unknown, unknown}}) {
    if (count > 0) {
      counter->Increment(static_cast<double>(count));
    }
  }
}

void Metrics::countRefusals(const std::string& reason, std::size_t count) {
  families_->refusals.Add({{"reason", reason}}).Increment(static_cast<double>(count));
}

void Metrics::countReload(const std::string& what, bool succeeded) {
  families_->reloads.Add({{"what", what}, {"result", succeeded ? "success" : "failure"}}).Increment();
  families_->lastReload.Add({{"what", what}}).Set(succeeded ? 1 : 0);
}

void Metrics::countDroppedLogLines(std::size_t count) { families_->droppedLines.Increment(static_cast<double>(count)); }

void Metrics::setCertificateExpiry(std::chrono::sys_seconds expiry) {
  families_->expiry.Add({}).Set(static_cast<double>(expiry.time_since_epoch().count()));
}

void Metrics::setInForce(const InForce& inForce) {
  families_->observing.Add({}).Set(inForce.isObserving ? 1 : 0);
  families_->skipped.Add({}).Set(static_cast<double>(inForce.skippedObjects));
  const Lock lock(families_->mutex);
  std::erase_if(families_->byRule, [&](const auto& series) {
    const bool isGone = !inForce.rules.contains(series.second.second);
    if (isGone) {
      series.second.first->Remove(series.first);
    }
    return isGone;
  });
  for (const auto& [name, gauge] : std::exchange(families_->byException, {})) {
    if (!inForce.expiries.contains(name)) {
      families_->exceptions.Remove(gauge);
    }
  }
  for (const auto& [name, expiry] : inForce.expiries) {
    prometheus::Gauge& gauge = families_->exceptions.Add({{"exception", name}});
    gauge.Set(static_cast<double>(expiry));
    families_->byException[name] = &gauge;
  }
}

void Metrics::setObjectsAreRead(bool areRead) { families_->inStep.Add({{"object", "policies"}}).Set(areRead ? 1 : 0); }

void Metrics::setTrash(const Trash& trash) {
  families_->trashed.Set(static_cast<double>(trash.volumes));
  families_->trashedBytes.Set(trash.bytes);
  families_->overdue.Set(static_cast<double>(trash.overdue));
  families_->unexpiring.Set(static_cast<double>(trash.unexpiring));
  families_->waiting.Set(static_cast<double>(trash.waiting));
  families_->gateMissing.Set(trash.isGateMissing ? 1 : 0);
}

void Metrics::countTrashFailures(std::size_t count) { families_->trashFailures.Increment(static_cast<double>(count)); }

void Metrics::setHealth(const Health& health) {
  families_->rounds.Add({}).Increment();
  families_->switchedOff.Add({}).Set(health.isSwitchedOff ? 1 : 0);
  families_->called.Add({}).Set(health.isCalled ? 1 : 0);
  families_->inStep.Add({{"object", "secret"}}).Set(health.secretIsInStep ? 1 : 0);
  families_->inStep.Add({{"object", "configurations"}}).Set(health.configurationsAreInStep ? 1 : 0);
  families_->inStep.Add({{"object", "backstop"}}).Set(health.backstopIsInStep ? 1 : 0);
}

std::string Metrics::text() const { return prometheus::TextSerializer().Serialize(families_->registry.Collect()); }

}  // namespace ownerguard
