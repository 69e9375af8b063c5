#include "server/registration/backstop.h"

#include <fmt/format.h>

#include <algorithm>

#include "policies/engine/protectors.h"
#include "server/registration/backstop_conditions.h"
#include "server/registration/configuration_patcher.h"
#include "server/registration/gate.h"

namespace ownerguard {
namespace {

using namespace cel;

// CEL's parser takes 100,000 characters.
constexpr std::size_t kMaxExpressionBytes = 90'000;
// Of etcd's 1.5 MiB for an object, as much again is left for what is kept of an earlier backstop.
constexpr std::size_t kMaxValidationBytes = 640UL << 10U;

Json validation(const Expression& refused, const std::string& message) {
  // Without a reason it would be a 422, which some operators answer by deleting more.
  return {{"expression", negation(refused)}, {"message", message}, {"reason", "Forbidden"}};
}

// The longest of the lists of which an object has to meet one entry. Null where none has two.
std::vector<std::string>* longestChoiceIn(Match& match) {
  std::vector<std::string>* longest = &match.namespaces;
  for (Selector* const selector : {&match.selector, &match.namespaceSelector}) {
    for (Selector::Requirement& requirement : selector->requirements) {
      longest = !requirement.negated && requirement.values.size() > longest->size() ? &requirement.values : longest;
    }
  }
  return longest->size() > 1 ? longest : nullptr;
}

// What the two policies on DELETE demand.
struct Demands {
  Json denying = Json::array();
  Json warning = Json::array();
  std::size_t bytes = 0;

  // Returns whether all of it fits.
  bool add(const std::string& name, const Decision& decision, const Expression& refused, const Settings& settings) {
    const Expression isEnforced = backstop::isEnforced(decision, settings);
    for (const bool denies : {true, false}) {
      const Expression test = allOf({refused, denies ? isEnforced : negation(isEnforced)});
      if (test.size() > kMaxExpressionBytes) {
        return false;
      }
      if (test != "false") {
        const std::string message = fmt::format(
            "ownerguard {}{}: this object is protected, and Kubernetes would delete it. To let it go, label it "
            "{}=false",
            name, !denies && decision.isObserved ? " would deny" : "", kProtectLabel);
        bytes += textOf((denies ? denying : warning).emplace_back(validation(test, message))).size();
      }
    }
    return bytes <= kMaxValidationBytes;
  }

  // A match that is too long for one expression is stated in halves.
  bool add(const BoundRule& bound, Match match, const Settings& settings) {
    const Exemption exceptBy = bound.rule->clause->exceptBy();
    const Expression refused =
        allOf({backstop::protects(match), backstop::isJudged(settings.scope, bound.policy->exempt, exceptBy)});
    std::vector<std::string>* const choice =
        refused.size() > kMaxExpressionBytes / 2 ? longestChoiceIn(match) : nullptr;
    if (choice == nullptr || textOf(*choice).size() < kMaxExpressionBytes / 8) {
      return add(bound.policy->name, Modes::decide(settings, bound), refused, settings);
    }
    const std::vector<std::string> all = *choice;
    const auto middle = all.begin() + std::ssize(all) / 2;
    choice->assign(all.begin(), middle);
    const bool firstHalfFits = add(bound, match, settings);
    choice->assign(middle, all.end());
    return firstHalfFits && add(bound, match, settings);
  }
};

Json isLabelled() {
  return {{"matchExpressions", Json::array({Json{{"key", kProtectLabel}, {"operator", "Exists"}}})}};
}

void addObject(const char* kind, const char* plural, const std::string& name, const Json& spec, Backstop& backstop) {
  backstop.objects.push_back({fmt::format("/apis/admissionregistration.k8s.io/v1/{}/{}", plural, name),
                              {{"apiVersion", "admissionregistration.k8s.io/v1"},
                               {"kind", kind},
                               {"metadata", {{"name", name}, {"labels", {{"app.kubernetes.io/name", "ownerguard"}}}}},
                               {"spec", spec}}});
}

void addPolicy(const std::string& name, const Json& constraints, const Json& validations, Backstop& backstop) {
  // A policy with neither validations nor annotations is invalid. This annotation is never written.
  addObject("ValidatingAdmissionPolicy", "validatingadmissionpolicies", name,
            {{"failurePolicy", "Ignore"},
             {"matchConstraints", constraints},
             {"auditAnnotations", Json::array({Json{{"key", "unused"}, {"valueExpression", "null"}}})},
             {"validations", validations}},
            backstop);
}

void addBinding(const std::string& name, const std::string& policy, const char* action, const Json& resources,
                Backstop& backstop) {
  addObject("ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings", name,
            {{"policyName", policy}, {"validationActions", Json::array({action})}, {"matchResources", resources}},
            backstop);
}

void addDeletePolicies(const Rulebook& rulebook, const std::string& name, Backstop& backstop) {
  const Settings& settings = rulebook.settings();
  Demands demands;
  const auto keepIfItFits = [&](const std::string& rule, const std::function<bool(Demands&)>& add) {
    Demands more{.bytes = demands.bytes};
    if (!add(more)) {
      backstop.tooLarge.push_back(rule);
      return;
    }
    std::ranges::move(more.denying, std::back_inserter(demands.denying));
    std::ranges::move(more.warning, std::back_inserter(demands.warning));
    demands.bytes = more.bytes;
  };
  if (const BuiltIn* const label = rulebook.builtIn(kProtected); label != nullptr && label->mode == Mode::deny) {
    const std::string rule(kProtected.name);
    keepIfItFits(rule, [&](Demands& more) {
      return more.add(rule, Modes::decide(settings, *label),
                      allOf({backstop::isProtectedByLabel(), backstop::isJudged(settings.scope)}), settings);
    });
  }
  Match others;  // The kinds, beside claims, that policies protect.
  for (const Policy& policy : rulebook.policies()) {
    keepIfItFits(policy.name, [&](Demands& more) {
      return std::ranges::all_of(policy.rules, [&](const PolicyRule& rule) {
        if (!rule.clause->isProtection() || !isProtecting({&policy, &rule}) || !fitsBackstop(rule)) {
          return true;
        }
        std::ranges::copy_if(rule.match.kinds, std::back_inserter(others.kinds),
                             [](const Match::Kind& kind) { return kind.name != kClaimKind; });
        return more.add({&policy, &rule}, rule.match, settings);
      });
    });
  }

  const Match everything{.kinds = {{{"*", "*"}, ""}}};
  const Match claims{.kinds = {{kClaimKind, "persistentvolumeclaims"}}};
  for (const bool denies : {true, false}) {
    const std::string policy = denies ? name : name + "-warn";
    const Json& validations = denies ? demands.denying : demands.warning;
    Json rules = validations.empty() ? Json::array() : deleteRules({&others}, settings.scope);
    rules.push_back(deleteRules({&claims}, {}).front());
    addPolicy(policy, {{"resourceRules", deleteRules({&everything}, {})}}, validations, backstop);
    // With one binding for each, most DELETEs are matched by neither, and cost no CEL.
    addBinding(policy + "-labelled", policy, denies ? "Deny" : "Warn", {{"objectSelector", isLabelled()}}, backstop);
    addBinding(policy, policy, denies ? "Deny" : "Warn", {{"resourceRules", rules}}, backstop);
  }
}

void addLabelPolicies(const Rulebook& rulebook, const std::string& name, Backstop& backstop) {
  const Settings& settings = rulebook.settings();
  const auto add = [&](const std::string& policy, const char* action, const Expression& test, const std::string& text) {
    const Json writes{{"operations", {"CREATE", "UPDATE"}},
                      {"apiGroups", {"*"}},
                      {"apiVersions", {"*"}},
                      {"resources", {"*", "*/status"}}};
    const bool isStated = test != "false" && test.size() <= kMaxExpressionBytes;
    addPolicy(policy, {{"resourceRules", Json::array({writes})}, {"objectSelector", isLabelled()}},
              isStated ? Json::array({validation(test, text)}) : Json::array(), backstop);
    addBinding(policy, policy, action, {{"objectSelector", isLabelled()}}, backstop);
  };
  const BuiltIn* const label = rulebook.builtIn(kProtected);
  add(name + "-label", "Deny",
      label == nullptr || !label->repairs ? "false"
                                          : allOf({backstop::dropsLabel(), backstop::isJudged(settings.scope),
                                                   backstop::isEnforced(Modes::decide(settings, *label), settings)}),
      fmt::format("ownerguard protected: this write drops the label {0}, and Kubernetes would then delete the object "
                  "when asked. Keep the label; to end the protection, set {0}=false",
                  kProtectLabel));
  const BuiltIn* const notice = rulebook.builtIn(kProtectionIneffective);
  add(name + "-label-warn", "Warn",
      notice == nullptr || notice->mode < Mode::warn ? "false" : backstop::labelsInVain(settings.scope),
      fmt::format("ownerguard {}: the label {} protects nothing here, as ownerguard does not guard this namespace or "
                  "kind. See `exempt`, `apiGroups` and `guardedResources` in its settings",
                  kProtectionIneffective.name, kProtectLabel));
}

void addUnlessHeld(Json& list, const Json& item) {
  const auto isIt = [&](const Json& other) { return satisfies(item, other); };
  if (std::ranges::none_of(list, isIt)) {
    list.push_back(item);
  }
}

}  // namespace

Backstop Backstop::of(const Rulebook& rulebook, const std::string& name) {
  Backstop backstop;
  addDeletePolicies(rulebook, name, backstop);
  addLabelPolicies(rulebook, name, backstop);
  return backstop;
}

bool keepValidations(Json& spec, Value storedSpec, const std::vector<std::string>& rules) {
  bool keepsAny = false;
  for (const Value stored : storedSpec["validations"].items()) {
    const auto speaks = [&](const std::string& rule) {
      return stored["message"].text().starts_with("ownerguard " + rule + ':');
    };
    if (std::ranges::any_of(rules, speaks)) {
      addUnlessHeld(spec["validations"], jsonOf(stored));
      keepsAny = true;
    }
  }
  return keepsAny;
}

void keepResources(Json& spec, Value storedSpec) {
  for (const Value stored : storedSpec["matchResources"]["resourceRules"].items()) {
    addUnlessHeld(spec["matchResources"]["resourceRules"], jsonOf(stored));
  }
}

std::vector<std::string> manifestsOf(const Rulebook& rulebook, const Endpoint& endpoint) {
  std::vector<std::string> manifests = webhookConfigurations(rulebook, endpoint);
  for (const Backstop::Object& object : Backstop::of(rulebook, endpoint.name).objects) {
    manifests.push_back(textOf(object.whole));
  }
  if (const Settings& settings = rulebook.settings(); settings.keepsTrash()) {
    for (const Json& object : gateObjects(settings.trash.terms)) {
      manifests.push_back(textOf(object));
    }
  }
  return manifests;
}

}  // namespace ownerguard
