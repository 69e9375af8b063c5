#include "server/registration/backstop.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "policies/protectors.h"
#include "server/registration/match_conditions.h"

namespace ownerguard {
namespace {

using namespace cel;

// On a Namespace the request's namespace is its own name, which is how exemptions see it too.
const Expression kNamespace = R"(request.?namespace.orValue(""))";
const Expression kLabel = field("oldObject", {"metadata", "labels", kProtectLabel});
const Expression kIsReleased = kLabel + R"( == "false")";

Expression hadOwner(const Expression& test) {
  return fmt::format("oldObject.?metadata.?ownerReferences.orValue([]).exists(o, {})", test);
}
Expression isA(const GroupKind& kind) { return isExactlyOfKinds(std::vector{kind}); }

// The twin of isExempt and Trigger::deletion, except that it binds Kubernetes' own controllers, however they are named.
Expression isJudged(const Scope& scope, const Exemption& alsoExempt, const Exemption& exceptBy) {
  std::vector<std::string> resources;
  std::ranges::transform(scope.resources, std::back_inserter(resources),
                         [](const GroupResource& resource) { return resource.group + '/' + resource.plural; });
  Exemption writers = scope.exemptWriters;
  writers.groups.emplace_back("system:nodes");
  std::vector<std::string> collectors = Scope().allExemptWriters().users;
  collectors.emplace_back(kSharedControllerUser);
  return allOf({
      triggerCondition(Trigger::deletion),
      scope.apiGroups.empty() ? "true" : isAmong("request.kind.group", scope.apiGroups),
      resources.empty() ? "true" : isAmong(R"(request.kind.group + "/" + request.resource.resource)", resources),
      negation(isExactlyOfKinds(exemptKinds())),
      anyOf({isAmong(kNamespace, {""}), negation(matchesPattern(kNamespace, scope.allExemptNamespaces()))}),
      anyOf({isAmong(kUserExpression, collectors),
             negation(anyOf({isWrittenBy(writers), isWrittenBy(alsoExempt), isWrittenBy(exceptBy)}))}),
  });
}

// The twins of the functions of these names.
Expression acceptsProtection() {
  const Expression isScratchOwner =
      allOf({R"(!o.?apiVersion.orValue("").contains("/"))",
             isAmong(R"(o.?kind.orValue(""))", {"Pod", "pod", "PersistentVolumeClaim", "persistentvolumeclaim"})});
  return negation(anyOf({kIsReleased, allOf({isA(kClaimKind), hadOwner(isScratchOwner)})}));
}

Expression isProtectedByLabel() {
  const Expression counts =
      anyOf({isExactlyOfKinds(kindsThatKeepTheLabel()), negation(isAmong("request.kind.group", builtInGroups())),
             negation(hadOwner("o.?controller.orValue(false) == true"))});
  const Expression namespaceLabel = field("dyn(namespaceObject)", {"metadata", "labels", kProtectLabel});
  return anyOf({allOf({kLabel + " != null", negation(kIsReleased), negation(isA({"", "Endpoints"})), counts}),
                allOf({isA(kClaimKind), isAmong(namespaceLabel, {"volumes"}), acceptsProtection()})});
}

Expression isInSelectedNamespace(const Selector& selector) {
  const Expression isNamespace = isA(kNamespaceKind);
  const Expression isInOne = allOf({negation(isNamespace), negation(isAmong(kNamespace, {""}))});
  return anyOf({allOf({isNamespace, selects(selector, "oldObject")}),
                allOf({isInOne, selects(selector, "dyn(namespaceObject)")})});
}

// The twin of NamespaceSet::holds.
Expression isIn(const NamespaceSet& set) {
  return anyOf({allOf({negation(isAmong(kNamespace, {""})), matchesPattern(kNamespace, set.names)}),
                set.selector.requirements.empty() ? "false" : isInSelectedNamespace(set.selector)});
}

Expression protects(const Match& match) {
  return allOf({isExactlyOfKinds(match.kinds), mayMatch(match, "oldObject"),
                match.namespaces.empty() ? "true" : negation(isA(kNamespaceKind)),
                match.namespaceSelector.requirements.empty() ? "true" : isInSelectedNamespace(match.namespaceSelector),
                acceptsProtection()});
}

// All that one policy object demands.
struct Demands {
  Json validations = Json::array();
  std::vector<const Match*> matches{};

  void add(const std::string& speaker, const Expression& refused, const Match& match) {
    if (refused == "false") {
      return;
    }
    const std::string message = fmt::format(
        "ownerguard {}: this object is protected, and Kubernetes would delete it. To let it go, label it {}=false",
        speaker, kProtectLabel);
    // Without a reason it would be a 422, which some operators answer by deleting more.
    validations.push_back({{"expression", negation(refused)}, {"message", message}, {"reason", "Forbidden"}});
    matches.push_back(&match);
  }
};

void addObjects(const std::string& name, const char* action, const Demands& demands, const Scope& scope,
                std::vector<BackstopObject>& objects) {
  const auto add = [&](const char* kind, const char* plural, const std::string& ownName, const Json& spec,
                       const char* ownField) {
    objects.push_back({fmt::format("/apis/admissionregistration.k8s.io/v1/{}/{}", plural, ownName),
                       {{"apiVersion", "admissionregistration.k8s.io/v1"},
                        {"kind", kind},
                        {"metadata", {{"name", ownName}, {"labels", {{"app.kubernetes.io/name", "ownerguard"}}}}},
                        {"spec", spec}},
                       ownField});
  };
  const Match everything{.kinds = {{{"*", "*"}, ""}}};
  // A policy with neither validations nor annotations is invalid. This annotation is never written.
  add("ValidatingAdmissionPolicy", "validatingadmissionpolicies", name,
      {{"failurePolicy", "Ignore"},
       {"matchConstraints", {{"resourceRules", deleteRules({&everything}, {})}}},
       {"auditAnnotations", Json::array({Json{{"key", "unused"}, {"valueExpression", "null"}}})},
       {"validations", demands.validations}},
      "validations");

  // With one binding for each, most DELETEs are matched by neither, and cost no CEL.
  const Json labelled{
      {"objectSelector", {{"matchExpressions", Json::array({Json{{"key", kProtectLabel}, {"operator", "Exists"}}})}}}};
  const Match claims{.kinds = {{kClaimKind, "persistentvolumeclaims"}}};
  Json rules = deleteRules(demands.matches, scope);
  rules.push_back(deleteRules({&claims}, {}).front());
  for (const bool isByLabel : {true, false}) {
    add("ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings", isByLabel ? name + "-labelled" : name,
        {{"policyName", name},
         {"validationActions", Json::array({action})},
         {"matchResources", isByLabel ? labelled : Json{{"resourceRules", rules}}}},
        isByLabel ? "" : "matchResources");
  }
}

}  // namespace

std::vector<BackstopObject> backstopOf(const Rulebook& rulebook, const std::string& name) {
  const Settings& settings = rulebook.settings();
  Demands denying;
  Demands warning;
  const auto demand = [&](std::string_view rule, const Decision& decision, const Expression& refused,
                          const Match& match) {
    const Expression isEnforced = decision.mode == Mode::deny ? "true"
                                  : decision.isObserved       ? isIn(settings.enforcedIn)
                                                              : "false";
    denying.add(std::string(rule), allOf({refused, isEnforced}), match);
    warning.add(std::string(rule) + (decision.isObserved ? " would deny" : ""), allOf({refused, negation(isEnforced)}),
                match);
  };
  const Match noKind;
  for (const BuiltIn& builtIn : rulebook.builtIns()) {
    if (builtIn.rule == &kProtected && builtIn.mode == Mode::deny) {
      demand(kProtected.name, Modes::decide(settings, builtIn),
             allOf({isProtectedByLabel(), isJudged(settings.scope, {}, {})}), noKind);
    }
  }
  std::deque<Match> besideClaims;
  for (const BoundRule& bound : rulebook.protectRules()) {
    const auto& [policy, rule] = bound;
    if (isProtecting(bound) && fitsBackstop(*rule)) {
      const Expression judged =
          isJudged(settings.scope, policy->exempt, rule->clause->protectsExceptBy.value_or(Exemption()));
      Match& others = besideClaims.emplace_back(Match{rule->match.kinds});
      std::erase_if(others.kinds, [](const Match::Kind& kind) { return kind.name == kClaimKind; });
      demand(policy->name, Modes::decide(settings, bound), allOf({protects(rule->match), judged}), others);
    }
  }
  std::vector<BackstopObject> objects;
  addObjects(name, "Deny", denying, settings.scope, objects);
  addObjects(name + "-warn", "Warn", warning, settings.scope, objects);
  return objects;
}

bool holdsForAny(Value validations, const std::vector<std::string>& policies) {
  return std::ranges::any_of(validations.items(), [&](Value validation) {
    return std::ranges::any_of(policies, [&](const std::string& name) {
      return validation["message"].text().starts_with("ownerguard " + name + ':');
    });
  });
}

std::vector<std::string> manifestsOf(const Rulebook& rulebook, const Endpoint& endpoint) {
  std::vector<std::string> manifests = webhookConfigurations(rulebook, endpoint);
  std::ranges::transform(
      backstopOf(rulebook, endpoint.name), std::back_inserter(manifests),
      [](const Json& whole) { return textOf(whole); }, &BackstopObject::whole);
  return manifests;
}

}  // namespace ownerguard
