#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/input/subject.h"

namespace ownerguard {

// What becomes of a volume that is not retained, and that the trash keeps for that many seconds.
std::string describeLoss(std::int64_t keptFor);

// An object that a change of manifests deletes, and the claims that go with it.
struct Pruned {
  struct Claim {
    Subject subject;
    std::string volume;            // Empty where none is known.
    std::optional<bool> dataLost;  // Unset where the volume or the claim's fate is not known.
    std::int64_t keptFor = 0;      // By the trash, in seconds.
  };

  Subject subject{};
  std::vector<Claim> claims{};
  std::optional<Subject> neighbour{};  // Where the change can be shown among the new manifests.

  // A sentence with no subject, that names the first twenty claims.
  std::string describe() const;
  Json json() const;
};

}  // namespace ownerguard
