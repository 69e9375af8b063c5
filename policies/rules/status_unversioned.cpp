// A status PUT must carry a resourceVersion. Without one, most built-in kinds are overwritten whatever is stored.

#include <fmt/format.h>

#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

std::optional<Fault> checkStatusUnversioned(const RuleInput& input) {
  return Fault{
      fmt::format("this {} status has no resourceVersion, so Kubernetes cannot check it and may overwrite a newer one",
                  input.write.kind.kind),
      "Send the version that was read"};
}

}  // namespace

const Rule kStatusUnversioned{"status-unversioned", "A status PUT has a resourceVersion.", Mode::warn,
                              Trigger::unversionedStatus, checkStatusUnversioned};

}  // namespace ownerguard
