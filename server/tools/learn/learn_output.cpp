#include <fmt/format.h>

#include <algorithm>

#include "base/json.h"
#include "base/text.h"
#include "policies/load/policy_source.h"
#include "server/report/report.h"
#include "server/tools/learn/learn.h"

namespace ownerguard {
namespace {

std::string scalar(const std::string& text) {
  const bool isSimple =
      !text.empty() && text.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-./_ ") ==
                           std::string::npos;
  YamlNode node{.text = text};
  typePlainScalar(node);
  return isSimple && node.type == Value::Type::string && std::isalpha(text.front()) != 0 ? text : jsonString(text);
}

// YAML on one line.
std::string flow(const Json& json) {
  if (!json.is_structured()) {
    return json.is_string() ? scalar(json) : textOf(json);
  }
  std::vector<std::string> parts;
  for (const auto& [key, value] : json.items()) {
    parts.push_back((json.is_object() ? scalar(key) + ": " : "") + flow(value));
  }
  return json.is_object() ? '{' + join(parts, ", ") + '}' : '[' + join(parts, ", ") + ']';
}

Json namingOf(const Census::Kind& kind) { return {{"group", kind.name.group}, {"kind", kind.name.kind}}; }

Json selectorOf(const Lesson& lesson) {
  Json selector;
  for (const auto& [key, values, negated] : lesson.selector.requirements) {
    if (values.empty()) {
      selector["matchExpressions"].push_back({{"key", key}, {"operator", "Exists"}});
    } else {
      selector["matchLabels"][key] = values.front();
    }
  }
  return selector;
}

std::string clauseOf(const Lesson& lesson) {
  Json owners = Json::array();
  std::ranges::transform(lesson.owners, std::back_inserter(owners), namingOf);
  if (lesson.label.empty()) {
    return "onlyOwners: " + flow(owners);
  }
  owners.front()["label"] = lesson.label;
  return "belongsTo: " + flow(owners.front());
}

std::string rulesOf(std::span<const Lesson> lessons) {
  // Lessons that differ only in their kind make one rule.
  std::vector<std::vector<const Lesson*>> rules;
  for (const Lesson& lesson : lessons) {
    const auto alike = std::ranges::find_if(rules, [&](const std::vector<const Lesson*>& rule) {
      return rule.front()->selector.text() == lesson.selector.text() && clauseOf(*rule.front()) == clauseOf(lesson);
    });
    (alike == rules.end() ? rules.emplace_back() : *alike).push_back(&lesson);
  }
  std::string text;
  for (const std::vector<const Lesson*>& rule : rules) {
    const Lesson& first = *rule.front();
    text += first.label.empty()
                ? "    - match:\n"
                : "    # Add deletedWith: true if the operator deletes these by itself.\n    - match:\n";
    text += "        kinds:\n";
    for (const Lesson* const lesson : rule) {
      text += fmt::format("          - {}  # {} examples\n", flow(namingOf(lesson->kind)), lesson->examples);
    }
    text += fmt::format("        selector: {}\n      {}\n", flow(selectorOf(first)), clauseOf(first));
  }
  return text;
}

std::string nameFor(const std::string& group, std::set<std::string>& taken) {
  std::string stem = "learned-" + group.substr(0, 50);
  std::ranges::replace(stem, '.', '-');
  stem.erase(stem.find_last_not_of('-') + 1);
  std::string name = stem;
  for (int number = 2; !taken.insert(name).second; ++number) {
    name = fmt::format("{}-{}", stem, number);
  }
  return name;
}

// Made up, so that the output holds no name from the cluster.
Json objectOf(const Census::Kind& kind, const std::string& name) {
  Json metadata{{"name", name}, {"uid", lowerCase(kind.name.kind) + '-' + name}};
  metadata.update(kind.isNamespaced ? Json{{"namespace", "default"}} : Json{{"resourceVersion", "1"}});
  return {{"apiVersion", kind.apiVersion}, {"kind", kind.name.kind}, {"metadata", metadata}};
}

constexpr const char* kTestHead = "---\napiVersion: ownerguard.dev/v1\nkind: Test\ncases:\n";

// What it expects is what the engine finds, as other rules may have a word to say about the object too.
std::string caseOf(const Lesson& lesson, const Census::Kind& ownerKind, const char* verb,
                   const std::vector<Policy>& policies, CaseRunner runCase) {
  const Json owner = objectOf(ownerKind, "example");
  Json labels = Json::object();
  for (const auto& [key, values, negated] : lesson.selector.requirements) {
    labels[key] = values.empty() ? "example" : values.front();
  }
  const OwnerReference reference{ownerKind.apiVersion, ownerKind.name.kind, "example", owner["metadata"]["uid"], true};
  const std::string name =
      fmt::format("{} {} {} with {}", ownerKind.name.kind, verb, lesson.kind.name.kind, lesson.selector.text());
  const std::string text = fmt::format(
      "  - name: {}\n    inventory: [{}]\n    object:\n      apiVersion: {}\n      kind: {}\n      metadata:\n"
      "        name: dependent\n        labels: {}\n        ownerReferences: [{}]\n    expect: ",
      scalar(name), flow(owner), scalar(lesson.kind.apiVersion), scalar(lesson.kind.name.kind), flow(labels),
      flow(reference));
  Json findings = Json::array();
  for (const Finding& finding : runCase({"learn", kTestHead + text + "{findings: []}"}, policies)) {
    if (!finding.isNotice) {
      findings.push_back({{"rule", finding.rule}, {"mode", outcomeOf(finding)}});
    }
  }
  return text + flow({{"findings", findings}}) + '\n';
}

}  // namespace

void printLessons(std::ostream& out, const std::vector<Lesson>& lessons, const std::vector<Policy>& packs,
                  CaseRunner runCase) {
  std::string text;
  std::set<std::string> names;
  std::vector<Policy> policies = packs;
  for (auto first = lessons.begin(); first != lessons.end();) {
    const auto last =
        std::find_if(first, lessons.end(), [&](const Lesson& lesson) { return lesson.group != first->group; });
    text += fmt::format(
        "---\napiVersion: ownerguard.dev/v1\nkind: OwnerPolicy\nmetadata: {{name: {}}}\nspec:\n"
        "  description: What the operator of {} was seen to do.\n  mode: warn\n  rules:\n{}",
        nameFor(first->group, names), first->group, rulesOf({first, last}));
    first = last;
  }
  std::ranges::move(loadPolicies({"learn", text}).policies, std::back_inserter(policies));
  std::string cases;
  std::set<std::pair<GroupKind, std::string>> shown;
  for (const Lesson& lesson : lessons) {
    if (shown.emplace(lesson.kind.name, lesson.group).second) {
      const auto own =
          std::ranges::find(lesson.owners, lesson.group, [](const Census::Kind& kind) { return kind.name.group; });
      cases +=
          caseOf(lesson, own == lesson.owners.end() ? lesson.owners.front() : *own, "may own a", policies, runCase);
    }
    if (lesson.label.empty()) {
      cases += caseOf(lesson, {{"example.invalid", "Stranger"}, "example.invalid/v1", false}, "must not own a",
                      policies, runCase);
    }
  }
  out << "# Learned from stored objects. A habit is not always a law: read each rule before you rely on it.\n"
      << text << kTestHead << cases;
}

}  // namespace ownerguard
