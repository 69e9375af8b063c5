#include "server/admission/registration.h"

#include <nlohmann/json.hpp>

#include <map>
#include <set>

#include "server/admission/triggers.h"
#include "server/base64.h"

namespace ownerguard {
namespace {

using Json = nlohmann::ordered_json;
using Names = std::vector<std::string>;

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

// A rule names resources, and a policy kinds. Where it gives no plural, the matchCondition picks the kind from its
// group.
Json deleteRules(const Rulebook& rulebook) {
  std::map<std::string, std::set<std::string>> resourcesByGroup;
  for (const PolicyRule* const guard : rulebook.deleteGuards()) {
    for (const Match::Kind& kind : guard->match.kinds) {
      if (rulebook.settings().scope.hasGroup(kind.name.group)) {
        resourcesByGroup[kind.name.group].insert(kind.resource.empty() ? "*" : kind.resource);
      }
    }
  }
  Json rules = Json::array();
  for (const auto& [group, resources] : resourcesByGroup) {
    rules.push_back(
        rule({"DELETE"}, {group}, resources.contains("*") ? Names{"*"} : Names(resources.begin(), resources.end())));
  }
  return rules;
}

// A selector cannot hold a pattern: those are left to the matchCondition.
Json namespaceSelector(const Scope& scope) {
  Names namespaces = scope.allExemptNamespaces();
  std::erase_if(namespaces, [](const std::string& name) { return name.ends_with('*'); });
  const Json requirement{{"key", "kubernetes.io/metadata.name"}, {"operator", "NotIn"}, {"values", namespaces}};
  return {{"matchExpressions", Json::array({requirement})}};
}

Json webhook(const std::string& name, const std::string& path, const Scope& scope, const Endpoint& endpoint,
             const Json& rules, const cel::Expression& condition) {
  const Json matchCondition{{"name", "can-matter"}, {"expression", condition}};
  return {{"name", name + ".ownerguard.dev"},
          {"admissionReviewVersions", Names{"v1"}},
          {"clientConfig", clientConfig(endpoint, path)},
          {"failurePolicy", endpoint.failurePolicy},
          {"timeoutSeconds", endpoint.timeoutSeconds},
          {"sideEffects", "NoneOnDryRun"},
          {"matchPolicy", "Equivalent"},
          {"namespaceSelector", namespaceSelector(scope)},
          {"rules", rules},
          {"matchConditions", Json::array({matchCondition})}};
}

std::string configuration(const std::string& kind, Json webhooks, const Endpoint& endpoint, const std::string& phase) {
  if (!endpoint.probe.empty()) {
    Json probe = webhook("probe", "/probe/" + phase, {}, endpoint,
                         Json::array({rule({"CREATE"}, {""}, {"namespaces"})}), "true");
    probe["objectSelector"]["matchLabels"][kProbeLabel] = endpoint.probe;
    webhooks.push_back(std::move(probe));
  }
  const Json object{{"apiVersion", "admissionregistration.k8s.io/v1"},
                    {"kind", kind},
                    {"metadata", {{"name", endpoint.name}, {"labels", {{"app.kubernetes.io/name", "ownerguard"}}}}},
                    {"webhooks", webhooks}};
  return object.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::vector<std::string> webhookConfigurations(const Rulebook& rulebook, const Endpoint& endpoint) {
  const Scope& scope = rulebook.settings().scope;
  // Not `*/*`, which would also deliver scale, eviction and binding.
  const Json writes = Json::array(
      {rule({"CREATE", "UPDATE"}, scope.apiGroups.empty() ? Names{"*"} : scope.apiGroups, {"*", "*/status"})});

  Json mutating = webhook("mutate", "/mutate", scope, endpoint, writes, matchCondition(rulebook, Phase::mutating));
  // A later webhook may add the label or the reference that calls for a repair.
  mutating["reinvocationPolicy"] = "IfNeeded";
  Json validating = Json::array(
      {webhook("validate", "/validate", scope, endpoint, writes, matchCondition(rulebook, Phase::validating))});
  if (const Json rules = deleteRules(rulebook); !rules.empty()) {
    validating.push_back(webhook("delete", "/validate", scope, endpoint, rules, deleteCondition(rulebook)));
  }
  return {configuration("MutatingWebhookConfiguration", Json::array({mutating}), endpoint, "mutating"),
          configuration("ValidatingWebhookConfiguration", validating, endpoint, "validating")};
}

}  // namespace ownerguard
