// Says when a write ends an object's protection, as a deletion that was being held back then goes ahead.

#include <fmt/format.h>

#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

std::optional<Fault> checkProtectionEnded(const RuleInput& input) {
  const Write& write = input.write;
  if (!write.oldObject.isSet() || protectLabelOf(write.object) == protectLabelOf(write.oldObject)) {
    return {};
  }
  const bool was = input.isProtected(write.oldObject);
  const bool is = input.isProtected(write.object);
  if (write.isTerminating()) {
    const bool comesLate =
        hasOwnProtection(storedObjectOf(write, write.object), write.object) && !asksForProtection(write.oldObject);
    return comesLate
               ? std::optional(Fault{
                     fmt::format(
                         "the label comes too late: this {} is being deleted, and Kubernetes cannot take that back",
                         write.kind.kind),
                     "Save its data now, or set the volume to Retain", Severity::undeniable})
               : std::nullopt;
  }
  if (write.kind == kNamespaceKind && protectsItsClaims(write.oldObject) && !protectsItsClaims(write.object) && was) {
    return Fault{
        "the claims in this Namespace are no longer protected by its label, and Kubernetes deletes at once any that it "
        "has been waiting for",
        fmt::format("To undo that, set {}=volumes", kProtectLabel)};
  }
  if (!was || is) {
    return {};
  }
  const bool isAwaited =
      isAwaitingDeletion(storedObjectOf(write, write.object), write.object, input.ties, input.evidence);
  return Fault{fmt::format("this {} is no longer protected{}", write.kind.kind,
                           isAwaited ? ". Kubernetes has been waiting to delete it, and will within seconds"
                                     : ", so Kubernetes would delete it when asked"),
               fmt::format("To undo that, set {}=true", kProtectLabel)};
}

}  // namespace

const Rule kProtectionEnded{.name = "protection-ended",
                            .description = "Protection does not end, or come too late, unnoticed.",
                            .defaultMode = Mode::warn,
                            .trigger = Trigger::protectLabelChanged,
                            .check = checkProtectionEnded,
                            .isNotice = true,
                            .foretells = true,
                            .reservesName = false};

}  // namespace ownerguard
