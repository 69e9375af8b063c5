#include "server/registration/configurations.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/json.h"
#include "base/text.h"
#include "policies/load/policy_objects.h"
#include "server/registration/gate.h"
#include "server/registration/match_conditions.h"

namespace ownerguard {
namespace {

using Names = std::vector<std::string>;

constexpr const char* kNamespaceLabel = "kubernetes.io/metadata.name";

Json clientConfig(const Endpoint& endpoint, const std::string& path) {
  Json config;
  if (endpoint.url.empty()) {
    config["service"] = {{"namespace", endpoint.serviceNamespace},
                         {"name", endpoint.serviceName},
                         {"port", endpoint.servicePort},
                         {"path", path}};
  } else {
    config["url"] = endpoint.url + path;
  }
  config["caBundle"] = encodeBase64(endpoint.ca);
  return config;
}

Json rule(const Names& operations, const Names& groups, const Names& resources) {
  return {{"operations", operations}, {"apiGroups", groups}, {"apiVersions", Names{"*"}}, {"resources", resources}};
}

using ResourcesByGroup = std::map<std::string, std::set<std::string>>;

Json rulesFor(const Names& operations, const ResourcesByGroup& resourcesByGroup) {
  Json rules = Json::array();
  for (const auto& [group, resources] : resourcesByGroup) {
    rules.push_back(
        rule(operations, {group}, resources.contains("*") ? Names{"*"} : Names(resources.begin(), resources.end())));
  }
  return rules;
}

Json rulesInScope(const Scope& scope, const Names& operations, bool withStatus) {
  if (scope.resources.empty()) {
    // Not `*/*`, which would also deliver scale, eviction and binding.
    return Json::array({rule(operations, scope.apiGroups.empty() ? Names{"*"} : scope.apiGroups,
                             withStatus ? Names{"*", "*/status"} : Names{"*"})});
  }
  ResourcesByGroup resources;
  for (const GroupResource& resource : scope.resources) {
    resources[resource.group].insert({resource.plural, resource.plural + (withStatus ? "/status" : "")});
  }
  return rulesFor(operations, resources);
}

Json selector(const char* key, const char* op, const Names& values) {
  return {{"matchExpressions", Json::array({Json{{"key", key}, {"operator", op}, {"values", values}}})}};
}

Json webhook(const std::string& name, const std::string& path, const Endpoint& endpoint, const Json& rules) {
  return {{"name", name},
          {"admissionReviewVersions", Names{"v1"}},
          {"clientConfig", clientConfig(endpoint, path)},
          {"failurePolicy", endpoint.failurePolicy},
          {"timeoutSeconds", endpoint.timeoutSeconds},
          {"sideEffects", "NoneOnDryRun"},
          {"matchPolicy", "Equivalent"},
          {"rules", rules}};
}

Json guard(const std::string& name, const std::string& path, const Scope& scope, const Endpoint& endpoint,
           const Json& rules, const cel::Expression& condition) {
  // A selector cannot hold a pattern: those are left to the matchCondition.
  Names exempt = scope.allExemptNamespaces();
  std::erase_if(exempt, [](const std::string& ns) { return ns.ends_with('*'); });
  Json guard = webhook(name + ".ownerguard.dev", path, endpoint, rules);
  guard["namespaceSelector"] = selector(kNamespaceLabel, "NotIn", exempt);
  guard["matchConditions"] = Json::array({Json{{"name", "can-matter"}, {"expression", condition}}});
  return guard;
}

// It judges nothing, so nothing is exempt. Where it is not reached, the gate holds the volume.
Json trashWebhook(Phase phase, const Endpoint& endpoint) {
  const bool isOnVolumes = phase == Phase::mutating;
  // Only a mutating webhook is called before the gate refuses, and only a validating one after the backstop has.
  const Json rules = isOnVolumes ? rule({"UPDATE", "DELETE"}, {""}, {"persistentvolumes", "persistentvolumes/status"})
                                 : rule({"DELETE"}, {""}, {"persistentvolumeclaims"});
  Json trash = webhook("trash.ownerguard.dev", "/trash/" + std::string(nameOf(phase)), endpoint, Json::array({rules}));
  trash["failurePolicy"] = "Ignore";
  trash["matchConditions"] = Json::array(
      {Json{{"name", "can-matter"}, {"expression", isOnVolumes ? trashedVolumeCondition() : claimDeleteCondition()}}});
  return trash;
}

std::string configuration(Phase phase, Json webhooks, const Endpoint& endpoint) {
  if (!endpoint.probeValues.empty()) {
    Json probe = webhook(kProbeWebhook, "/probe/" + std::string(nameOf(phase)), endpoint,
                         Json::array({rule({"CREATE"}, {""}, {"events"})}));
    probe["namespaceSelector"] = selector(kNamespaceLabel, "In", {endpoint.probeNamespace});
    probe["objectSelector"] = selector(kProbeLabel, "In", endpoint.probeValues);
    webhooks.push_back(std::move(probe));
  }
  const Json object{
      {"apiVersion", "admissionregistration.k8s.io/v1"},
      {"kind", phase == Phase::mutating ? "MutatingWebhookConfiguration" : "ValidatingWebhookConfiguration"},
      {"metadata", {{"name", endpoint.name}, {"labels", {{"app.kubernetes.io/name", "ownerguard"}}}}},
      {"webhooks", webhooks}};
  return textOf(object);
}

}  // namespace

Json deleteRules(const std::vector<const Match*>& matches, const Scope& scope) {
  ResourcesByGroup resources;
  for (const Match* const match : matches) {
    for (const auto& [name, plural] : match->kinds) {
      for (const GroupResource& guarded : scope.resources) {
        if ((name.group == "*" || name.group == guarded.group) && (plural.empty() || plural == guarded.plural)) {
          resources[guarded.group].insert(guarded.plural);
        }
      }
      for (const std::string& group :
           name.group == "*" && !scope.apiGroups.empty() ? scope.apiGroups : Names{name.group}) {
        if (scope.resources.empty() && scope.hasGroup(group)) {
          resources[group].insert(plural.empty() ? "*" : plural);
        }
      }
    }
  }
  return rulesFor({"DELETE"}, resources);
}

std::vector<std::string> webhookConfigurations(const Rulebook& rulebook, const Endpoint& endpoint) {
  const Scope& scope = rulebook.settings().scope;
  const Json writes = rulesInScope(scope, {"CREATE", "UPDATE"}, true);

  Json mutating = guard("mutate", "/mutate", scope, endpoint, writes, matchCondition(rulebook, Phase::mutating));
  // A later webhook may add the label or the reference that calls for a repair.
  mutating["reinvocationPolicy"] = "IfNeeded";
  Json validating = Json::array(
      {guard("validate", "/validate", scope, endpoint, writes,
             endpoint.seesEveryWrite ? everyWriteCondition(rulebook) : matchCondition(rulebook, Phase::validating))});
  std::vector<const Match*> guarded;
  std::ranges::transform(rulebook.rulesNeeding(Need::Write::deletion), std::back_inserter(guarded),
                         [](const PolicyRule* rule) { return &rule->match; });
  if (const Json rules = deleteRules(guarded, scope); !rules.empty()) {
    validating.push_back(guard("delete", "/validate", scope, endpoint, rules, deleteCondition(rulebook)));
  }
  if (const cel::Expression condition = protectCondition(rulebook); condition != "false") {
    validating.push_back(
        guard("protect", "/validate", scope, endpoint, rulesInScope(scope, {"DELETE"}, false), condition));
    // It matches every kind, so failing closed would stop every DELETE in the cluster.
    validating.back()["failurePolicy"] = "Ignore";
  }
  if (const cel::Expression condition = scaleCondition(rulebook); condition != "false") {
    validating.push_back(guard("scale", "/validate", scope, endpoint,
                               Json::array({rule({"UPDATE"}, {kStatefulSetKind.group}, {"statefulsets/scale"})}),
                               condition));
    // A Scale does not show whether anything would be deleted, so failing closed would stop every scale-down.
    validating.back()["failurePolicy"] = "Ignore";
  }
  Names own;
  std::ranges::transform(kOwnKinds, std::back_inserter(own), &OwnKind::plural);
  validating.push_back(webhook("policies.ownerguard.dev", "/validate", endpoint,
                               Json::array({rule({"CREATE", "UPDATE"}, {kOwnGroup}, own)})));
  Json allMutating = Json::array({mutating});
  if (rulebook.settings().keepsTrash()) {
    allMutating.push_back(trashWebhook(Phase::mutating, endpoint));
    validating.push_back(trashWebhook(Phase::validating, endpoint));
  }
  return {configuration(Phase::mutating, allMutating, endpoint),
          configuration(Phase::validating, validating, endpoint)};
}

std::vector<std::string> probeConfigurations(const Endpoint& endpoint) {
  return {configuration(Phase::mutating, Json::array(), endpoint),
          configuration(Phase::validating, Json::array(), endpoint)};
}

std::string configurationPath(Phase phase, const std::string& name) {
  return "/apis/admissionregistration.k8s.io/v1/" + std::string(nameOf(phase)) + "webhookconfigurations/" + name;
}

}  // namespace ownerguard
