#include "server/registration/backstop_conditions.h"

#include <fmt/format.h>

#include <algorithm>

#include "server/registration/match_conditions.h"

namespace ownerguard::backstop {
namespace {

using namespace cel;

// On a Namespace the request's namespace is its own name, which is how exemptions see it too.
const Expression kNamespace = R"(request.?namespace.orValue(""))";

Expression labelOf(const Expression& root) { return field(root, {"metadata", "labels", kProtectLabel}); }

Expression hasLabelOtherThan(const Expression& root, const std::vector<std::string>& values) {
  return allOf({labelOf(root) + " != null", negation(isAmong(labelOf(root), values))});
}

Expression isA(const GroupKind& kind) { return isExactlyOfKinds(std::vector{kind}); }

Expression isGuarded(const Scope& scope) {
  std::vector<std::string> resources;
  std::ranges::transform(scope.resources, std::back_inserter(resources),
                         [](const GroupResource& resource) { return resource.group + '/' + resource.plural; });
  return allOf({
      scope.apiGroups.empty() ? "true" : isAmong("request.kind.group", scope.apiGroups),
      resources.empty() ? "true" : isAmong(R"(request.kind.group + "/" + request.resource.resource)", resources),
      negation(isExactlyOfKinds(exemptKinds())),
      anyOf({isAmong(kNamespace, {""}), negation(matchesPattern(kNamespace, scope.allExemptNamespaces()))}),
  });
}

const Expression kStoredOwners = "oldObject.?metadata.?ownerReferences.orValue([])";

Expression hadOwner(const Expression& test) { return fmt::format("{}.exists(o, {})", kStoredOwners, test); }

Expression acceptsProtection() {
  const Expression isScratchOwner =
      allOf({R"(!o.?apiVersion.orValue("").contains("/"))",
             isAmong(R"(o.?kind.orValue(""))", {"Pod", "pod", "PersistentVolumeClaim", "persistentvolumeclaim"})});
  const Expression isScratch = allOf({fmt::format("size({}) == 1", kStoredOwners), hadOwner(isScratchOwner)});
  const Expression awaitsVolume =
      R"(oldObject.?spec.?volumeName.orValue("") == "" && oldObject.?status.?phase.orValue("") == "Pending")";
  return negation(
      anyOf({isAmong(labelOf("oldObject"), {"false"}), allOf({isA(kClaimKind), anyOf({isScratch, awaitsVolume})})}));
}

Expression hasOwnProtection() {
  return allOf(
      {hasLabelOtherThan("oldObject", {"false"}), negation(isA({"", "Endpoints"})),
       anyOf({isExactlyOfKinds(kindsThatKeepTheLabel()), negation(isAmong("request.kind.group", builtInGroups())),
              negation(hadOwner("o.?controller.orValue(false) == true"))})});
}

Expression isInSelectedNamespace(const Selector& selector) {
  const Expression isNamespace = isA(kNamespaceKind);
  const Expression isInOne = allOf({negation(isNamespace), negation(isAmong(kNamespace, {""}))});
  return anyOf({allOf({isNamespace, selects(selector, "oldObject")}),
                allOf({isInOne, selects(selector, "dyn(namespaceObject)")})});
}

}  // namespace

Expression isJudged(const Scope& scope, const Exemption& alsoExempt, const Exemption& exceptBy) {
  Exemption writers = scope.exemptWriters;
  writers.groups.emplace_back("system:nodes");
  std::vector<std::string> collectors = Scope().allExemptWriters().users;
  collectors.emplace_back(kSharedControllerUser);
  return allOf({triggerCondition(Trigger::deletion), isGuarded(scope),
                anyOf({isAmong(kUserExpression, collectors),
                       negation(anyOf({isWrittenBy(writers), isWrittenBy(alsoExempt), isWrittenBy(exceptBy)}))})});
}

Expression isEnforced(const Decision& decision, const Settings& settings) {
  if (!decision.isObserved) {
    return decision.mode == Mode::deny ? "true" : "false";
  }
  const auto& [names, selector] = settings.enforcedIn;
  return anyOf({allOf({negation(isAmong(kNamespace, {""})), matchesPattern(kNamespace, names)}),
                selector.requirements.empty() ? "false" : isInSelectedNamespace(selector)});
}

Expression isProtectedByLabel() {
  return anyOf(
      {hasOwnProtection(),
       allOf({isA(kClaimKind), hasLabelOtherThan("dyn(namespaceObject)", {"false", "true"}), acceptsProtection()})});
}

Expression protects(const Match& match) {
  return allOf({isExactlyOfKinds(match.kinds), mayMatch(match, "oldObject"),
                match.namespaces.empty() ? "true" : negation(isA(kNamespaceKind)),
                match.namespaceSelector.requirements.empty() ? "true" : isInSelectedNamespace(match.namespaceSelector),
                acceptsProtection()});
}

Expression dropsLabel() {
  return allOf({triggerCondition(Trigger::protectLabelDropped), hasOwnProtection(),
                negation(isAmong(kUserExpression, kubernetesControllers()))});
}

Expression labelsInVain(const Scope& scope) {
  return allOf({changed({"metadata", "labels", kProtectLabel}), hasLabelOtherThan("object", {"false"}),
                negation(isGuarded(scope))});
}

}  // namespace ownerguard::backstop
