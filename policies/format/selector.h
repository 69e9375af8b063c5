#pragma once

#include <string>
#include <vector>

#include "policies/format/field.h"
#include "policies/model/value.h"

namespace ownerguard {

// A Kubernetes label selector. An empty one selects everything.
struct Selector {
  struct Requirement {
    std::string key{};
    std::vector<std::string> values{};  // Empty where the label only has to exist.
    bool negated = false;
  };

  std::vector<Requirement> requirements{};

  static Selector read(const Field& field);

  bool selects(Value object) const;
};

bool isLabelKey(std::string_view text);
bool isLabelValue(std::string_view text);

}  // namespace ownerguard
