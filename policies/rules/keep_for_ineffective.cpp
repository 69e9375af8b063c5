// Says when the trash will not keep a volume for as long as an annotation asks.

#include <fmt/format.h>

#include "base/text.h"
#include "base/time.h"
#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

std::optional<Fault> checkKeepForIneffective(const RuleInput& input) {
  const Write& write = input.write;
  const std::string_view text = keepForOf(write.object).text();
  const auto seconds = parseKeepFor(text);
  if (write.kind == kVolumeKind) {
    return Fault{fmt::format("the trash does not read {} on a volume", kKeepForAnnotation),
                 "Annotate its claim, that claim's Namespace, or the StorageClass"};
  }
  if (!seconds) {
    return Fault{fmt::format("{} is {}, which is no duration, so the trash will go by its default", kKeepForAnnotation,
                             inQuotes(text)),
                 "Write hours, minutes or seconds, such as 168h, or 0"};
  }
  if (const std::int64_t longest = input.trash.terms.maxKeepFor;
      write.kind != kStorageClassKind && *seconds > longest) {
    return Fault{fmt::format("{} is {}, but the trash will keep a volume for at most {}", kKeepForAnnotation,
                             inQuotes(text), formatDuration(longest)),
                 "Ask for less, or have trash.maxKeepFor raised"};
  }
  return {};
}

}  // namespace

const Rule kKeepForIneffective{.name = "keep-for-ineffective",
                               .description = "The trash will do what the annotation ownerguard.dev/keep-for asks.",
                               .defaultMode = Mode::warn,
                               .trigger = Trigger::keepForChanged,
                               .check = checkKeepForIneffective,
                               .isNotice = true,
                               .foretells = true,
                               .reservesName = false};

}  // namespace ownerguard
