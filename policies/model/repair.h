#pragma once

#include <optional>
#include <string>

#include "policies/model/evidence.h"

namespace ownerguard {

// A change to an object's references that would mend a fault.
struct Edit {
  Owners drop{};
  std::optional<OwnerReference> add{};  // Freshly read, and not being deleted. It may be the controller.
};

struct Repair {
  enum class Outcome {
    possible,
    impossible,
    undecided,  // A lookup had no answer.
  };

  Outcome outcome = Outcome::impossible;
  std::string explanation{};  // What the repair does, or what prevents it.
  Owners owners{};            // The result, where it is possible.
  std::optional<std::string> restoredLabel{};
};

// The one place where references change. The result holds either no reference, or one to a freshly read owner that is
// not being deleted; it keeps the order, and never gains blockOwnerDeletion.
Repair planRepair(const Write& write, const Edit& edit, Evidence& evidence);

}  // namespace ownerguard
