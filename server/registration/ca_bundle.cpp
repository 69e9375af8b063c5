#include "server/registration/ca_bundle.h"

#include <algorithm>
#include <utility>

namespace ownerguard {

CaBundle::Contents CaBundle::next(const std::string& stored, const std::set<std::string>& retiring,
                                  const std::vector<certs::Certificate>& needed, Instant now) {
  auto earlier = std::exchange(unneededSince_, {});
  std::vector<certs::Certificate> all = certs::describe(stored);
  all.insert(all.end(), needed.begin(), needed.end());
  Contents contents;
  std::set<std::string> seen;
  for (const certs::Certificate& ca : all) {
    if (!seen.insert(ca.fingerprint).second) {
      continue;
    }
    if (std::ranges::count(needed, ca.fingerprint, &certs::Certificate::fingerprint) == 0) {
      const bool isMarked = retiring.contains(ca.fingerprint);
      const std::pair key{ca.fingerprint, isMarked};
      const Instant since = unneededSince_[key] = earlier.try_emplace(key, now).first->second;
      const bool hasWaited = now - since >= overlap_;
      if (isMarked && hasWaited) {
        continue;
      }
      if (isMarked || hasWaited) {
        contents.retiring.insert(ca.fingerprint);
        // If the mark is gone at the next look, the wait starts again.
        unneededSince_.erase({ca.fingerprint, false});
      }
    }
    contents.cas.push_back(ca.pem);
  }
  return contents;
}

}  // namespace ownerguard
