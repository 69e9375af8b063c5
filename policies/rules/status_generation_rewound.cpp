// observedGeneration must not go back. A patch carries no resourceVersion, so Kubernetes stores one that was computed
// from an old read over the newer status.

#include <fmt/format.h>

#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

std::optional<Fault> checkStatusGenerationRewound(const RuleInput& input) {
  const Value oldStatus = input.write.oldObject["status"];
  const Value newStatus = input.write.object["status"];
  const auto generation = input.write.oldObject["metadata"]["generation"].integer();
  std::vector<ConditionChange> holders{{"", "", oldStatus, newStatus}};
  holders.insert(holders.end(), input.conditions.changes().begin(), input.conditions.changes().end());

  std::optional<Fault> fault;
  for (const ConditionChange& holder : holders) {
    const auto stored = holder.before["observedGeneration"].integer();
    const auto sent = holder.after["observedGeneration"].integer();
    // A stored value beyond the object's generation came from a restore, and has to go back.
    if (!stored || !sent || *sent >= *stored || (generation && *stored > *generation && !holder.isEmbedded)) {
      continue;
    }
    const bool losesCurrentStatus = stored == generation && *sent > 0 && !holder.isEmbedded;
    if (!fault || losesCurrentStatus) {
      fault =
          Fault{fmt::format(
                    "{}.observedGeneration goes back from {} to {}; Kubernetes would store this over the newer status",
                    holder.type.empty() ? "status" : holder.path(), *stored, *sent),
                "Read the object again and recompute", losesCurrentStatus ? Severity::full : Severity::mild};
    }
    if (losesCurrentStatus) {
      break;
    }
  }
  return fault;
}

}  // namespace

const Rule kStatusGenerationRewound{.name = "status-generation-rewound",
                                    .description = "observedGeneration does not go back.",
                                    .defaultMode = Mode::deny,
                                    .trigger = Trigger::statusChanged,
                                    .check = checkStatusGenerationRewound,
                                    .denial = Denial::conflict,
                                    .relents = true};

}  // namespace ownerguard
