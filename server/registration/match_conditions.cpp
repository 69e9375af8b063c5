#include "server/registration/match_conditions.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace ownerguard {
namespace {

using namespace cel;

// On the main resource `request.subResource` is an error, not an empty string.
const Expression kIsStatus = R"(request.?subResource.orValue("") == "status")";
const Expression kGroupKind = R"(request.kind.group + "/" + request.kind.kind)";
const Expression kVersion = R"(object.?metadata.?resourceVersion.orValue(""))";
const Expression kOldVersion = R"(oldObject.?metadata.?resourceVersion.orValue(""))";

Expression changesStatus() {
  return allOf({anyOf({kIsStatus, negation(isAmong("request.kind.group", builtInGroups()))}), changed({"status"})});
}

// The twin of Scope::contains, less what the webhook's rules and namespace selector say.
Expression isInScope(const Scope& scope) {
  std::vector<std::string> namespacePatterns = scope.exemptNamespaces;
  std::erase_if(namespacePatterns, [](const std::string& pattern) { return !pattern.ends_with('*'); });
  return negation(anyOf({
      isExactlyOfKinds(exemptKinds()),
      isWrittenBy(scope.allExemptWriters()),
      allOf({isAmong(kUserExpression, {std::string(kSharedControllerUser)}), R"(request.operation != "CREATE")"}),
      namespacePatterns.empty() ? "false"
                                : allOf({R"(request.?namespace.orValue("") != "")",
                                         matchesPattern(R"(request.?namespace.orValue(""))", namespacePatterns)}),
  }));
}

Expression builtInCondition(const Rulebook& rulebook, Phase phase) {
  std::vector<Expression> triggers;
  for (const BuiltIn& builtIn : rulebook.builtIns()) {
    if (phaseOf(builtIn.rule->trigger) == phase && builtIn.rule->trigger != Trigger::deletion) {
      triggers.push_back(triggerCondition(builtIn.rule->trigger));
    }
  }
  if (phase == Phase::mutating && rulebook.mergesControllers()) {
    triggers.push_back(triggerCondition(Trigger::severalControllers));
  }
  const Expression trusted = allOf(
      {isAmong(kUserExpression, kubernetesControllers()), negation(isAmong(kGroupKind, {"/PersistentVolumeClaim"}))});
  return allOf({anyOf(triggers), negation(trusted)});
}

}  // namespace

Expression isExactlyOfKinds(const std::vector<Match::Kind>& kinds) {
  std::vector<std::string> patterns;
  std::ranges::transform(kinds, std::back_inserter(patterns), [](const Match::Kind& kind) {
    return kind.name.group == "*" ? "*" : kind.name.group + '/' + kind.name.kind;
  });
  return matchesPattern('(' + kGroupKind + ')', patterns);
}

Expression isExactlyOfKinds(const std::vector<GroupKind>& kinds) {
  std::vector<Match::Kind> entries;
  std::ranges::transform(kinds, std::back_inserter(entries),
                         [](const GroupKind& kind) { return Match::Kind{kind, ""}; });
  return isExactlyOfKinds(entries);
}

Expression isWrittenBy(const Exemption& writers) {
  return anyOf({matchesPattern(kUserExpression, writers.users),
                writers.groups.empty() ? "false"
                                       : fmt::format("request.?userInfo.?groups.orValue([]).exists(g, {})",
                                                     matchesPattern("g", writers.groups))});
}

Expression triggerCondition(Trigger trigger) {
  switch (trigger) {
    case Trigger::severalControllers:
      return fmt::format("size({}.filter(o, o.?controller.orValue(false) == true)) > 1", kOwnersExpression);
    case Trigger::staleStatus:
      // Orders decimal text without int(), which fails on any other.
      return allOf(
          {fmt::format("{} != {}", kVersion, kOldVersion), negation(isAmong(kVersion, {"", "0"})),
           fmt::format("(size({0}) < size({1}) || size({0}) == size({1}) && {0} < {1})", kVersion, kOldVersion),
           anyOf({kIsStatus, changesStatus()})});
    case Trigger::unversionedStatus:
      return allOf({kIsStatus, isAmong(kVersion, {"", "0"})});
    case Trigger::ownersChanged:
      return kOwnersExpression + " != oldObject.?metadata.?ownerReferences.orValue([])";
    case Trigger::statusChanged:
      return changesStatus();
    case Trigger::protectLabelChanged:
      return allOf({fmt::format("object.?metadata.?labels[?{0}] != oldObject.?metadata.?labels[?{0}]",
                                jsonString(kProtectLabel)),
                    "oldObject != null"});
    case Trigger::storedOwners:
    case Trigger::storedStatus:
      return "false";
    case Trigger::deletion:
      return "!oldObject.?metadata.?deletionTimestamp.hasValue()";
  }
  return "true";
}

Expression matchCondition(const Rulebook& rulebook, Phase phase) {
  // One expression, as the API server evaluates every condition of a webhook but stops early within one. An ordinary
  // write fails the triggers and never reaches the exemptions.
  const Expression restores = (phase == Phase::mutating || rulebook.settings().observe) && rulebook.stripsDeadOwners()
                                  ? allOf({matchesPattern(kUserExpression, rulebook.settings().restoreUsers),
                                           triggerCondition(Trigger::ownersChanged)})
                                  : "false";
  return allOf({anyOf({builtInCondition(rulebook, phase), restores, policyCondition(rulebook, phase)}),
                isInScope(rulebook.settings().scope)});
}

Expression everyWriteCondition(const Rulebook& rulebook) {
  return anyOf(
      {allOf({negation(isAmong(kUserExpression, kubernetesControllers())), isInScope(rulebook.settings().scope)}),
       matchCondition(rulebook, Phase::validating)});
}

Expression deleteCondition(const Rulebook& rulebook) {
  return allOf({guardedDeleteCondition(rulebook), isInScope(rulebook.settings().scope)});
}

Expression protectCondition(const Rulebook& rulebook) {
  const bool isNeeded =
      rulebook.isOn(kProtected) || rulebook.isOn(kDeleteLosesData) || !rulebook.protectRules().empty();
  return allOf({isNeeded ? "true" : "false", negation(isAmong(kUserExpression, kubernetesControllers())),
                triggerCondition(Trigger::deletion), isInScope(rulebook.settings().scope),
                negation(surelyGuardedDeleteCondition(rulebook))});
}

}  // namespace ownerguard
