#pragma once

#include <string>
#include <vector>

#include "policies/match/match.h"

namespace ownerguard {

// Lowers the findings of some rules to `audit`, for the writes that it matches and until it expires.
struct Exception {
  std::string name;
  std::string location;
  Field spec;
  std::vector<std::string> rules;
  Match match;
  std::int64_t expires;  // In Unix seconds.

  // Throws InputError.
  static Exception read(const Field& document);

  // Whether it takes more than an object's kind, namespace and writer to match it.
  bool readsObjectsOf(const GroupKind& kind) const {
    return match.hasKind(kind) && (!match.when.empty() || !match.selector.requirements.empty());
  }
};

}  // namespace ownerguard
