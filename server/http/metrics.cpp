#include "server/http/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <array>

namespace ownerguard {

struct Metrics::Families {
  using Counter = prometheus::Counter;
  using Family = prometheus::Family<Counter>;

  // The counters that every review touches, found once.
  struct Reviews {
    Counter& allowed;
    Counter& denied;
    Counter& malformed;
  };

  Family& family(const std::string& name, const std::string& help) {
    return prometheus::BuildCounter().Name("ownerguard_" + name).Help(help).Register(registry);
  }

  Reviews reviewsOf(const std::string& phase) {
    const auto counter = [&](const char* result) -> Counter& {
      return reviews.Add({{"phase", phase}, {"result", result}});
    };
    return {counter("allowed"), counter("denied"), counter("malformed")};
  }

  prometheus::Registry registry;
  Family& reviews = family("reviews_total", "Admission reviews, by phase and result.");
  Family& findings = family("findings_total", "Faults found, by rule or policy and the mode applied.");
  Family& repairs = family("repairs_total", "Repairs made, by rule or policy.");
  Family& lookups = family("lookups_total", "Lookups, by answer. An unknown answer allows the write.");
  std::array<Reviews, 2> byPhase{reviewsOf("mutating"), reviewsOf("validating")};
  Counter& present = lookups.Add({{"answer", "present"}});
  Counter& absent = lookups.Add({{"answer", "absent"}});
  Counter& unknown = lookups.Add({{"answer", "unknown"}});
};

Metrics::Metrics() : families_(std::make_unique<Families>()) {}

Metrics::~Metrics() = default;

void Metrics::countReview(Phase phase, const Verdict& verdict) {
  const Families::Reviews& reviews = families_->byPhase.at(static_cast<std::size_t>(phase));
  (verdict.denied() ? reviews.denied : reviews.allowed).Increment();
  for (const Finding& finding : verdict.findings) {
    if (finding.repaired) {
      families_->repairs.Add({{"rule", finding.rule}}).Increment();
    } else {
      families_->findings.Add({{"rule", finding.rule}, {"mode", std::string(nameOf(finding.mode))}}).Increment();
    }
  }
  families_->present.Increment(static_cast<double>(verdict.lookups.present));
  families_->absent.Increment(static_cast<double>(verdict.lookups.absent));
  families_->unknown.Increment(static_cast<double>(verdict.lookups.unknown.size()));
}

void Metrics::countMalformedReview(Phase phase) {
  families_->byPhase.at(static_cast<std::size_t>(phase)).malformed.Increment();
}

std::string Metrics::text() const { return prometheus::TextSerializer().Serialize(families_->registry.Collect()); }

}  // namespace ownerguard
