// A status write changes more than lastTransitionTime. Each such write wakes the controller that made it, which then
// makes another.

#include <fmt/format.h>

#include "base/time.h"
#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

std::optional<Fault> checkStatusTimestampOnly(const RuleInput& input) {
  const Value oldStatus = input.write.oldObject["status"];
  const Value newStatus = input.write.object["status"];
  if (!newStatus.equals(oldStatus, "lastTransitionTime")) {
    return {};
  }
  for (const ConditionChange& change : input.conditions.changes()) {
    const Value before = change.before["lastTransitionTime"];
    const Value after = change.after["lastTransitionTime"];
    if (before != after && parseTimestamp(before.text()) && parseTimestamp(after.text())) {
      return Fault{
          fmt::format("only the lastTransitionTime of {} changes; Kubernetes stores it and wakes every watcher",
                      change.path()),
          "Set the time only when the condition changes"};
    }
  }
  return {};
}

}  // namespace

const Rule kStatusTimestampOnly{"status-timestamp-only", "A status write changes more than lastTransitionTime.",
                                Mode::audit, Trigger::statusChanged, checkStatusTimestampOnly};

}  // namespace ownerguard
