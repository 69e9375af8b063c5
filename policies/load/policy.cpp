#include "policies/load/policy.h"

#include <algorithm>

#include "base/text.h"
#include "policies/model/documents.h"
#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

Policy readPolicy(const Field& document, bool isAboutStatus) {
  Policy policy{.name = readName(document), .location = document.location(), .isAboutStatus = isAboutStatus};
  if (const Rule* const rule = findRule(policy.name); rule != nullptr && rule->reservesName) {
    document["metadata"]["name"].fail(inQuotes(policy.name) + " is the name of a built-in rule");
  }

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
  return std::ranges::any_of(rules, [](const PolicyRule& rule) { return rule.clause->need().repairs; });
}

void PolicySet::read(const Field& document) {
  if (const std::size_t kind = readKind(document, {"OwnerPolicy", "StatusPolicy", "Exception"}); kind < 2) {
    policies.push_back(readPolicy(document, kind == 1));
  } else {
    exceptions.push_back(Exception::read(document));
  }
}

bool isTestDocument(const Field& document) {
  return readKind(document, {"Test", "OwnerPolicy", "StatusPolicy", "Exception"}) == 0;
}

std::vector<Field> policyDocuments(const Source& source) {
  const std::vector<Field> documents = objectDocuments(source);
  if (documents.empty()) {
    throw InputError(source.name + ":1: the file holds no policy");
  }
  std::vector<Field> unwrapped;
  for (const Field& document : documents) {
    if (document.isMap() &&
        matchesAny({"List", "OwnerPolicyList", "StatusPolicyList", "ExceptionList"}, document["kind"].node().text)) {
      document.allowKeys({"apiVersion", "kind", "metadata", "items"});
      std::ranges::copy(document["items"].items(), std::back_inserter(unwrapped));
    } else {
      unwrapped.push_back(document);
    }
  }
  return unwrapped;
}

PolicySet loadPolicies(const Source& source) {
  PolicySet set;
  for (const Field& document : policyDocuments(source)) {
    if (!isTestDocument(document)) {
      set.read(document);
    }
  }
  return set;
}

}  // namespace ownerguard
