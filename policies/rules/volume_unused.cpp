// A bound claim with no owner has a user. Nothing will ever delete one that has outlived its database.

#include <fmt/format.h>

#include "base/text.h"
#include "policies/model/survey.h"
#include "policies/model/volumes.h"
#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

std::optional<Fault> checkVolumeUnused(const RuleInput& input) {
  const Write& write = input.write;
  if (!write.isVolumeClaim() || !write.owners.empty() || !isBound(write.object) || !write.survey->knowsEveryPod ||
      write.survey->isInUse(write.ns, write.name)) {
    return {};
  }
  std::string origin;
  for (const Tie& tie : input.ties.of(storedObjectOf(write, write.object), write.object, input.evidence)) {
    if (findOwner(tie, write.ns, input.evidence).presence == Presence::absent) {
      origin = fmt::format(", and its {} {} is gone", tie.rule->owner.kind, inQuotes(tie.name));
    }
  }
  return Fault{fmt::format("no Pod mounts this claim ({}){}. It has no owner, so Kubernetes keeps it for ever",
                           describeSize(sizeOf(write.object)), origin),
               "Delete it if its data is not needed"};
}

}  // namespace

const Rule kVolumeUnused{.name = "volume-unused",
                         .description = "A bound claim with no owner is in use. Only audit finds this.",
                         .defaultMode = Mode::warn,
                         .trigger = Trigger::storedOwners,
                         .check = checkVolumeUnused,
                         .isNotice = true,
                         .reservesName = false};

}  // namespace ownerguard
