#include "policies/policy.h"

#include <algorithm>

#include "base/text.h"
#include "policies/model/documents.h"
#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

std::string readName(const Field& metadata) {
  // Helm, Kustomize and the API server add the others, and they mean nothing here.
  metadata.allowKeys({"name", "labels", "annotations", "namespace", "generateName", "selfLink", "uid",
                      "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp",
                      "deletionGracePeriodSeconds", "ownerReferences", "finalizers", "managedFields"});
  metadata["labels"].entries();
  metadata["annotations"].entries();
  const Field field = metadata.required("name");
  std::string name = field.text();
  // It becomes an audit annotation's key and a metric's label.
  if (!isDnsLabel(name)) {
    field.fail("must be at most 63 lower-case letters, digits and hyphens, with no hyphen at either end");
  }
  if (const Rule* const rule = findRule(name); rule != nullptr && rule->reservesName) {
    field.fail(inQuotes(name) + " is the name of a built-in rule");
  }
  return name;
}

Policy readPolicy(const Field& document) {
  const bool isAboutStatus = readKind(document, {"OwnerPolicy", "StatusPolicy"}) == 1;
  document.allowKeys({"apiVersion", "kind", "metadata", "spec", "status"});
  Policy policy{
      .name = readName(document.required("metadata")), .location = document.location(), .isAboutStatus = isAboutStatus};

  const Field spec = document.required("spec");
  spec.allowKeys({"description", "mode", "notice", "repair", "exempt", "rules"});
  policy.description = spec["description"].textOr("");
  policy.mode = spec["mode"].isSet() ? readMode(spec["mode"]) : Mode::warn;
  policy.repair = spec["repair"].isTrue();
  policy.isNotice = spec["notice"].isTrue();
  policy.exempt = readExemption(spec["exempt"]);
  policy.rules = spec.required("rules").each([&](const Field& rule) { return readPolicyRule(rule, isAboutStatus); });
  if (policy.repair && !policy.hasRepairableRule()) {
    spec["repair"].fail("no rule of this policy has a repair; only forbid, supersedes and required with a name do");
  }
  return policy;
}

}  // namespace

bool Policy::hasRepairableRule() const {
  return std::ranges::any_of(rules, [](const PolicyRule& rule) { return rule.clause->need.repairs; });
}

bool isTestDocument(const Field& document) { return readKind(document, {"Test", "OwnerPolicy", "StatusPolicy"}) == 0; }

std::vector<Field> policyDocuments(const Source& source) {
  const std::vector<Field> documents = objectDocuments(source);
  if (documents.empty()) {
    throw InputError(source.name + ":1: the file holds no policy");
  }
  std::vector<Field> unwrapped;
  for (const Field& document : documents) {
    if (document.isMap() && matchesAny({"List", "OwnerPolicyList", "StatusPolicyList"}, document["kind"].node().text)) {
      document.allowKeys({"apiVersion", "kind", "metadata", "items"});
      std::ranges::copy(document["items"].items(), std::back_inserter(unwrapped));
    } else {
      unwrapped.push_back(document);
    }
  }
  return unwrapped;
}

std::vector<Policy> loadPolicies(const Source& source) {
  std::vector<Policy> policies;
  for (const Field& document : policyDocuments(source)) {
    if (!isTestDocument(document)) {
      policies.push_back(readPolicy(document));
    }
  }
  return policies;
}

}  // namespace ownerguard
