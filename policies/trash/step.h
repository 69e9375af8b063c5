#pragma once

#include <optional>
#include <string>

#include "policies/trash/keeping.h"
#include "policies/trash/volume.h"

namespace ownerguard {

// What one replica has heard of a volume, and the others may not have.
struct Heard {
  // The write that takes a claim along, which Kubernetes then deletes under its own name.
  struct Cause {
    std::string claimUid;
    std::string user;
    std::string object;
  };

  std::optional<TrashRecord> deletion{};  // Of a DELETE that something may yet have refused.
  std::optional<Cause> cause{};
  bool isUnclaimed = false;  // It has been at the gate for so long that no replica can have heard of the DELETE.
};

struct TrashStep {
  enum class Action {
    none,
    await,   // What was heard has not come about yet.
    retry,   // Something could not be read.
    report,  // It is kept with no end.
    note,
    keep,
    amend,
    letGo,
  };

  Action action = Action::none;
  Json patch{};
  std::optional<TrashRecord> record{};  // As it will be in the trash.
  std::string message{};                // The problem, or a warning.
};

// The next step for a volume that has just been read. Taking it twice, or not at all, does no harm.
TrashStep nextStep(const TrashVolume& volume, const Heard& heard, const TrashTerms& terms, std::int64_t now,
                   Evidence& evidence);

// A claim that asks for the volume by name without being bound to it, as an old dump or a restore by hand leaves one.
// A Pod may be using the disk. Only the namespace that the volume names is searched.
ObjectAnswer findClaimWanting(const TrashVolume& volume, Evidence& evidence);

}  // namespace ownerguard
