// Says when the protect label does less where it is put than its writer will believe.

#include <fmt/format.h>

#include "base/text.h"
#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

std::optional<Fault> checkClaimsLeftOut(const RuleInput& input) {
  std::size_t count = 0;
  const ListQuery claims{{"", "", kClaimKind.kind}, input.write.name, {}, Freshness::cached, true};
  input.evidence.list({claims}, [&](std::size_t, const StoredObject& claim, Value content) {
    count += !claim.terminating && acceptsProtection(claim, content) && !hasOwnProtection(claim, content) ? 1 : 0;
    return true;
  });
  if (count == 0) {
    return Fault{};
  }
  return Fault{
      fmt::format(
          "`true` protects the Namespace alone and leaves out {} in it, which Kubernetes would delete when asked",
          counted(count, "claim")),
      fmt::format("To protect its claims too, set {}=volumes", kProtectLabel)};
}

std::optional<Fault> checkProtectionIneffective(const RuleInput& input) {
  const Write& write = input.write;
  if (write.origin == Origin::storage || write.isTerminating() || !asksForProtection(write.object)) {
    return {};
  }
  const bool isNew = protectLabelOf(write.object) != protectLabelOf(write.oldObject);
  if (write.kind == kNamespaceKind) {
    return isNew && !protectsItsClaims(write.object) ? checkClaimsLeftOut(input) : std::nullopt;
  }
  const StoredObject object = storedObjectOf(write, write.object);
  if (hasOwnProtection(object, write.object) ||
      (!isNew && !hasOwnProtection(storedObjectOf(write, write.oldObject), write.oldObject))) {
    return {};
  }
  const OwnerReference* const controller = controllerOf(object.owners);
  const auto inVain = [&](const std::string& why, const char* fix) {
    return Fault{fmt::format("the label {} protects nothing on this {}: {}", kProtectLabel, write.kind.kind, why), fix};
  };
  if (isBeyondAdmission(write.kind)) {
    return inVain("Kubernetes sends no such object to admission", "Restrict `delete` on it with RBAC");
  }
  return controller == nullptr ? inVain("Kubernetes copies it from the Service", "Label the Service")
                               : inVain(controller->describe() + " controls it, and must be free to replace it",
                                        "Label that, or the claims and Secrets that matter");
}

}  // namespace

const Rule kProtectionIneffective{.name = "protection-ineffective",
                                  .description = "The protect label has the effect that its writer expects.",
                                  .defaultMode = Mode::warn,
                                  .trigger = Trigger::protectLabelChanged,
                                  .check = checkProtectionIneffective,
                                  .isNotice = true,
                                  .foretells = true,
                                  .reservesName = false};

}  // namespace ownerguard
