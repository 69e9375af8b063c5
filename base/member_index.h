#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "base/value.h"

namespace ownerguard {

// Finds many keys of one map, where Value::operator[] alone would take quadratic time.
class MemberIndex {
 public:
  explicit MemberIndex(Value map) : map_(map) {}

  Value operator[](std::string_view key) {
    // An index only pays for itself once many keys are wanted.
    constexpr int kUnindexedLookups = 8;
    if (++lookups_ <= kUnindexedLookups) {
      return map_[key];
    }
    if (lookups_ == kUnindexedLookups + 1) {
      sorted_ = map_.members();
      std::ranges::stable_sort(sorted_, {}, &Value::Member::first);
    }
    const auto found = std::ranges::lower_bound(sorted_, key, {}, &Value::Member::first);
    return found != sorted_.end() && found->first == key ? found->second : Value();
  }

 private:
  Value map_;
  int lookups_ = 0;
  std::vector<Value::Member> sorted_;
};

}  // namespace ownerguard
