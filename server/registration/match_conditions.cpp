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
Expression isInScope(const Scope& scope, bool isScaling = false) {
  std::vector<std::string> namespacePatterns = scope.exemptNamespaces;
  std::erase_if(namespacePatterns, [](const std::string& pattern) { return !pattern.ends_with('*'); });
  return negation(anyOf({
      isExactlyOfKinds(exemptKinds()),
      isWrittenBy(scope.allExemptWriters()),
      allOf({isAmong(kUserExpression, {std::string(kSharedControllerUser)}),
             isScaling ? "false" : R"(request.operation != "CREATE")"}),
      namespacePatterns.empty() ? "false"
                                : allOf({R"(request.?namespace.orValue("") != "")",
                                         matchesPattern(R"(request.?namespace.orValue(""))", namespacePatterns)}),
  }));
}

bool judgesDeletions(const Rulebook& rulebook) {
  return rulebook.isOn(kProtected) || rulebook.isOn(kDeleteLosesData) || !rulebook.protectRules().empty();
}

// Safe only for a kind of Kubernetes' own that has the field.
Expression inBoth(std::string_view field, std::string_view comparison) {
  return fmt::format("object.?spec.{0} {1} oldObject.?spec.{0}", field, comparison);
}

// Holds wherever maySetOffDeletion does, on the main resource.
Expression setsOffDeletion() {
  const std::string whenScaled = "?persistentVolumeClaimRetentionPolicy.?whenScaled";
  const auto isUpdated = [](const GroupKind& kind) {
    return allOf(
        {isAmong("request.kind.kind", {kind.kind}), isAmong("request.kind.group", {kind.group}), "oldObject != null"});
  };
  return anyOf({
      allOf({isUpdated(kStatefulSetKind), fmt::format(R"(object.?spec.{}.orValue("") == "Delete")", whenScaled),
             anyOf({inBoth("?replicas.orValue(1)", "<"), inBoth("?ordinals", "!="), inBoth(whenScaled, "!=")})}),
      allOf({isUpdated(kVolumeKind),
             anyOf({inBoth("?claimRef", "!="),
                    allOf({inBoth("?persistentVolumeReclaimPolicy", "!="),
                           R"(object.?spec.?persistentVolumeReclaimPolicy.orValue("") != "Retain")"})})}),
  });
}

Expression builtInCondition(const Rulebook& rulebook, Phase phase) {
  std::vector<Expression> triggers;
  std::vector<Expression> restores;
  for (const BuiltIn& builtIn : rulebook.builtIns()) {
    if (phaseOf(builtIn.rule->trigger) == phase && builtIn.rule->trigger != Trigger::deletion) {
      triggers.push_back(triggerCondition(builtIn.rule->trigger));
    }
    // While observing, it is the validating phase that reports what would have been repaired.
    if (const auto& repair = builtIn.rule->repair;
        builtIn.repairs && repair && (phase == Phase::mutating || rulebook.settings().observe)) {
      (repair->isForRestoreUsers ? restores : triggers).push_back(triggerCondition(repair->trigger));
    }
  }
  triggers.push_back(phase == Phase::validating && judgesDeletions(rulebook) ? setsOffDeletion() : "false");
  const Expression trusted = allOf(
      {isAmong(kUserExpression, kubernetesControllers()), negation(isAmong(kGroupKind, {"/PersistentVolumeClaim"}))});
  return anyOf({allOf({anyOf(triggers), negation(trusted)}),
                allOf({matchesPattern(kUserExpression, rulebook.settings().restoreUsers), anyOf(restores)})});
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
  const std::string label = fmt::format("?metadata.?labels[?{}]", jsonString(kProtectLabel));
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
    case Trigger::protectLabelDropped:
      return fmt::format(R"((oldObject.{0}.orValue("false") != "false" && !object.{0}.hasValue()))", label);
    case Trigger::protectLabelChanged:
      return fmt::format("(object.{0} != oldObject.{0} || object.{0}.hasValue() && {1})", label,
                         triggerCondition(Trigger::ownersChanged));
    case Trigger::keepForChanged:
      return allOf({fmt::format("object.{0}.hasValue() && object.{0} != oldObject.{0}",
                                fmt::format("?metadata.?annotations[?{}]", jsonString(kKeepForAnnotation))),
                    isExactlyOfKinds(kindsWithKeepFor())});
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
  return allOf({anyOf({builtInCondition(rulebook, phase), policyCondition(rulebook, phase)}),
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

Expression scaleCondition(const Rulebook& rulebook) {
  const Scope& scope = rulebook.settings().scope;
  // A Scale omits a zero.
  return judgesDeletions(rulebook) && scope.hasResource(kStatefulSetKind.group, "statefulsets")
             ? allOf({inBoth("?replicas.orValue(0)", "<"), isInScope(scope, true)})
             : "false";
}

Expression protectCondition(const Rulebook& rulebook) {
  return allOf({judgesDeletions(rulebook) ? "true" : "false",
                negation(isAmong(kUserExpression, kubernetesControllers())), triggerCondition(Trigger::deletion),
                isInScope(rulebook.settings().scope), negation(surelyGuardedDeleteCondition(rulebook))});
}

}  // namespace ownerguard
