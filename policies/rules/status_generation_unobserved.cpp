// A controller gets round to a new spec. Where observedGeneration never follows, tools that wait for it hang, or take
// an old status for the new one's.

#include <fmt/format.h>

#include <algorithm>

#include "base/time.h"
#include "policies/model/survey.h"
#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

constexpr std::int64_t kGraceSeconds = 600;

std::optional<std::int64_t> observedGeneration(Value status) {
  std::optional<std::int64_t> observed = status["observedGeneration"].integer();
  if (!status["observedGeneration"].isSet()) {
    status["conditions"].forEachItem(
        [&](Value one) { observed = std::max(observed, one["observedGeneration"].integer()); });
  }
  return observed;
}

std::optional<std::int64_t> lastSpecWrite(Value metadata) {
  if (metadata["generation"].integer() == 1) {
    return parseTimestamp(metadata["creationTimestamp"].text());
  }
  std::optional<std::int64_t> last;
  for (const Value entry : metadata["managedFields"].items()) {
    if (entry["fieldsV1"]["f:spec"].isSet()) {
      const auto time = parseTimestamp(entry["time"].text());
      // A write through /scale leaves no time, and may have been a moment ago.
      if (!time) {
        return {};
      }
      last = std::max(last, time);
    }
  }
  return last;
}

std::optional<Fault> checkStatusGenerationUnobserved(const RuleInput& input) {
  const Value object = input.write.object;
  const Value metadata = object["metadata"];
  const auto generation = metadata["generation"].integer();
  const auto observed = generation ? observedGeneration(object["status"]) : std::nullopt;
  if (!generation || !observed || *observed >= *generation || metadata["deletionTimestamp"].isSet() ||
      object["spec"]["suspend"].boolean() == true || object["spec"]["paused"].boolean() == true) {
    return {};
  }
  const auto written = lastSpecWrite(metadata);
  if (!written || input.write.survey->time - *written < kGraceSeconds) {
    return {};
  }
  return Fault{fmt::format("observedGeneration is still {}, over ten minutes after the spec became generation {}",
                           *observed, *generation),
               "Kubernetes leaves that to the controller: see whether it runs, and sets the field"};
}

}  // namespace

const Rule kStatusGenerationUnobserved{
    .name = "status-generation-unobserved",
    .description = "observedGeneration follows the spec within ten minutes. Only audit finds this.",
    .defaultMode = Mode::warn,
    .trigger = Trigger::storedStatus,
    .check = checkStatusGenerationUnobserved,
    .isNotice = true,
    .reservesName = false};

}  // namespace ownerguard
