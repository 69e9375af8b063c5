#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/time.h"
#include "certs/bundle.h"

namespace ownerguard {

// One replica's view of a caBundle that all replicas share. Each adds the CAs that it needs. One that it does not need
// may be another's, so it first marks it as retiring, and removes it only if nobody has taken the mark off.
class CaBundle {
 public:
  struct Contents {
    std::vector<std::string> cas{};    // PEM, one each.
    std::set<std::string> retiring{};  // Fingerprints.
  };

  // Each of the two steps waits for `overlap`.
  explicit CaBundle(Clock::duration overlap) : overlap_(overlap) {}

  Contents next(const std::string& stored, const std::set<std::string>& retiring,
                const std::vector<certs::Certificate>& needed, Instant now);

 private:
  Clock::duration overlap_;
  std::map<std::pair<std::string, bool>, Instant> unneededSince_;  // By fingerprint, and whether it is marked.
};

}  // namespace ownerguard
