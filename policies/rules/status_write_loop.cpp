// Status writes get somewhere. Each one wakes the controllers that watch the object, so a writer that restamps a time
// or reshuffles a list, or two that undo each other, go on for ever with every single write valid.

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "policies/model/status_fields.h"
#include "policies/model/status_history.h"
#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

std::optional<Fault> checkStatusWriteLoop(const RuleInput& input) {
  const Write& write = input.write;
  const auto loop = write.history != nullptr ? write.history->note(write) : std::nullopt;
  // One warning is enough, but a denial that the next try gets past would mean nothing.
  if (!loop || !(loop->isNews || input.mayDeny)) {
    return {};
  }
  std::vector<std::string> writers;
  std::ranges::transform(loop->writers, std::back_inserter(writers), &Writer::describe);
  return Fault{fmt::format("{} writes in a minute {} {}, by {}. Kubernetes stores each", Burst::kSize,
                           loop->goesBack ? "go back and forth in" : "change only times or the order in",
                           firstFew(changedStatusFields(write)), join(writers, " and ")),
               loop->goesBack ? "Let one writer decide these fields"
                              : "Sort lists, and set a time only when something else changes"};
}

}  // namespace

const Rule kStatusWriteLoop{.name = "status-write-loop",
                            .description = "An object's status is not written 20 times a minute with no progress.",
                            .defaultMode = Mode::warn,
                            .trigger = Trigger::statusChanged,
                            .check = checkStatusWriteLoop,
                            .isNotice = true,
                            .reservesName = false};

}  // namespace ownerguard
