#pragma once

#include <memory>
#include <vector>

#include "policies/load/policy.h"

namespace ownerguard {

// The policies and exceptions of one origin, as they were at one moment. Immutable.
class PolicySource {
 public:
  virtual ~PolicySource() = default;
  // What they are read from. While it stays the same, so do they.
  virtual const std::vector<Source>& texts() const = 0;
  // Throws InputError.
  virtual PolicySet load() const = 0;
};
using PolicySources = std::vector<std::shared_ptr<const PolicySource>>;

std::shared_ptr<const PolicySource> packSource();
std::shared_ptr<const PolicySource> fileSource(std::vector<Source> files);

// A policy or an exception takes the place of an earlier source's of the same name. Throws InputError.
PolicySet combine(const PolicySources& sources);

}  // namespace ownerguard
