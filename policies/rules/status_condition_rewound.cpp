// A condition's lastTransitionTime must not go back. That is the trace of a controller that fetched a fresh
// resourceVersion and then wrote its old copy of the status under it.

#include <fmt/format.h>

#include "base/text.h"
#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

std::optional<Fault> checkStatusConditionRewound(const RuleInput& input) {
  const Write& write = input.write;
  const Value oldStatus = write.oldObject["status"];
  const Value newStatus = write.object["status"];
  const auto generation = write.object["metadata"]["generation"].integer();
  // A generation that the object has not reached comes from a backup, whose times are rightly old.
  const auto isRestored = [&](Value holder) {
    return generation && holder["observedGeneration"].integer() > generation;
  };
  if (isRestored(oldStatus) || isRestored(newStatus)) {
    return {};
  }
  for (const ConditionChange& change : input.conditions.changes()) {
    if (change.rewindsTime() && (change.isEmbedded || (!isRestored(change.before) && !isRestored(change.after)))) {
      return Fault{fmt::format("{} goes back in time from {} to {}; Kubernetes would store this old copy",
                               change.path(), printable(change.before["lastTransitionTime"].text()),
                               printable(change.after["lastTransitionTime"].text())),
                   "Read the object again and recompute", change.isEmbedded ? Severity::mild : Severity::full};
    }
  }
  return {};
}

}  // namespace

const Rule kStatusConditionRewound{.name = "status-condition-rewound",
                                   .description = "A condition's lastTransitionTime does not go back.",
                                   .defaultMode = Mode::warn,
                                   .trigger = Trigger::statusChanged,
                                   .check = checkStatusConditionRewound,
                                   .denial = Denial::conflict,
                                   .relents = true};

}  // namespace ownerguard
