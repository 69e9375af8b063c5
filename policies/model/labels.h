#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/value.h"

namespace ownerguard {

// A Kubernetes label selector. An empty one selects everything. Its keys and values are valid, and need no escaping.
struct Selector {
  struct Requirement {
    std::string key{};
    std::vector<std::string> values{};  // Empty where the label only has to exist.
    bool negated = false;
  };

  std::vector<Requirement> requirements{};

  bool selects(Value object) const;
  // Of the objects that have the label, with one of the values if any are given.
  static Selector having(std::string key, std::vector<std::string> values = {}) {
    return {{{std::move(key), std::move(values)}}};
  }
  // False where it contradicts itself.
  bool canSelect() const;
  // As `kubectl -l` takes it.
  std::string text() const;
};

bool isLabelKey(std::string_view text);
bool isLabelValue(std::string_view text);

}  // namespace ownerguard
