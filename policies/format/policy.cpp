#include "policies/format/policy.h"

#include <algorithm>

#include "policies/format/clause_readers.h"
#include "policies/model/text.h"
#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

PolicyRule readRule(const Field& field, const std::vector<ClauseReader>& readers) {
  std::vector<std::string_view> clauses;
  std::ranges::transform(readers, std::back_inserter(clauses), &ClauseReader::key);
  std::vector<std::string_view> keys = clauses;
  keys.insert(keys.end(), {"match", "message", "warnOnly"});
  field.allowKeys(keys);

  Match match = Match::read(field.required("match"));
  const std::string_view key = field.oneOf(clauses);
  Clause clause = std::ranges::find(readers, key, &ClauseReader::key)->read(field[key], match);
  std::optional<Template> message;
  if (field["message"].isSet()) {
    message = match.readTemplate(field["message"]);
  }
  const bool warnOnly = field["warnOnly"].isSet() && field["warnOnly"].boolean();
  return {std::move(match), std::move(clause), std::move(message), warnOnly ? Severity::mild : Severity::full, field};
}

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
  if (findRule(name) != nullptr) {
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
  spec.allowKeys({"description", "mode", "repair", "exempt", "rules"});
  policy.description = spec["description"].textOr("");
  policy.mode = spec["mode"].isSet() ? spec["mode"].mode() : Mode::warn;
  policy.repair = spec["repair"].isSet() && spec["repair"].boolean();
  spec["exempt"].allowKeys({"users", "groups"});
  policy.exempt = {spec["exempt"]["users"].patterns(), spec["exempt"]["groups"].patterns()};
  const auto& readers = isAboutStatus ? statusClauseReaders() : ownerClauseReaders();
  policy.rules = spec.required("rules").each([&](const Field& rule) { return readRule(rule, readers); });
  if (policy.repair && !policy.hasRepairableRule()) {
    spec["repair"].fail("no rule of this policy has a repair; only forbid, required and supersedes do");
  }
  return policy;
}

template <typename ReadMode>
std::map<std::string, Mode, std::less<>> readModes(const Field& field, bool isAboutStatus, ReadMode readMode) {
  std::vector<std::string_view> names;
  for (const Rule* const rule : builtInRules()) {
    if (rule->isAboutStatus() == isAboutStatus) {
      names.push_back(rule->name);
    }
  }
  field.allowKeys(names);
  std::map<std::string, Mode, std::less<>> modes;
  for (const auto& [name, mode] : field.entries()) {
    modes[name] = readMode(mode);
  }
  if (modes.empty()) {
    field.fail("names no rule");
  }
  return modes;
}

}  // namespace

Clause readRaise(const Field& field, bool isAboutStatus) {
  return Raise{readModes(field, isAboutStatus, [](const Field& mode) {
    return mode.choice({"warn", "deny"}) == 0 ? Mode::warn : Mode::deny;
  })};
}

Clause readLower(const Field& field, bool isAboutStatus) {
  return Lower{readModes(field, isAboutStatus, [](const Field& mode) {
    if (mode.mode() == Mode::deny) {
      mode.fail("expected off, audit or warn");
    }
    return mode.mode();
  })};
}

bool Exemption::covers(const User& user) const {
  return matchesAny(users, user.name) ||
         std::ranges::any_of(user.groups, [&](const std::string& group) { return matchesAny(groups, group); });
}

bool Policy::hasRepairableRule() const {
  return std::ranges::any_of(rules, [](const PolicyRule& rule) { return isRepairable(rule.clause); });
}

bool isTestDocument(const Field& document) { return readKind(document, {"Test", "OwnerPolicy", "StatusPolicy"}) == 0; }

std::vector<Field> policyDocuments(const Source& source) {
  const std::vector<Field> documents = Field::documents(source);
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
