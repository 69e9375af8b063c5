#include "policies/match/match.h"

#include <algorithm>

#include "base/text.h"

namespace ownerguard {
namespace {

std::string readGroup(const Field& field) {
  if (!field.isSet()) {
    field.fail(R"(is required; the core group is "")");
  }
  std::string group = field.text();
  if (!group.empty() && (!isDnsSubdomain(group) || group == "v1" || group == "core")) {
    field.fail(inQuotes(group) + R"( is not an API group; leave out the version, and write "" for core)");
  }
  return group;
}

Match::Kind readKindEntry(const Field& field) {
  if (field.isMap() && field["kind"].node().text == "*") {
    return {readKindPattern(field), ""};
  }
  Match::Kind kind{readGroupKind(field, {"resource"}), field["resource"].textOr("")};
  if (field["resource"].isSet() && !isDnsLabel(kind.resource)) {
    field["resource"].fail("expected the kind's plural in lower case, such as deployments");
  }
  return kind;
}

bool readsSecretData(const Path& path) {
  const std::vector<std::string> keys = path.leadingKeys();
  return keys.front() == "data" || keys.front() == "stringData" || path.hasKey(kLastAppliedAnnotation);
}

std::string readValue(const Field& field) {
  std::string value = field.text();
  if (!isLabelValue(value)) {
    field.fail(inQuotes(value) + " is not a valid label value");
  }
  return value;
}

Selector::Requirement readExpression(const Field& field) {
  field.allowKeys({"key", "operator", "values"});
  const std::size_t op = field.required("operator").choice({"In", "NotIn", "Exists", "DoesNotExist"});
  Selector::Requirement requirement{.key = checkedLabelKey(field.required("key").text(), field["key"]),
                                    .negated = op % 2 == 1};
  if (op < 2) {
    requirement.values = field.required("values").each(readValue);
  } else if (!field["values"].items().empty()) {
    field["values"].fail("only In and NotIn take values");
  }
  return requirement;
}

}  // namespace

bool isNamespacePattern(const std::string& text) {
  return isDnsLabel(text.ends_with('*') ? text.substr(0, text.size() - 1) + 'x' : text);
}

std::vector<std::string> readNamespacePatterns(const Field& field) {
  std::vector<std::string> patterns = field.patterns();
  for (const Field& item : field.items()) {
    if (!isNamespacePattern(item.text())) {
      item.fail(inQuotes(item.text()) + " is not a namespace");
    }
  }
  return patterns;
}

GroupKind readGroupKind(const Field& field, std::vector<std::string_view> otherKeys) {
  otherKeys.insert(otherKeys.end(), {"group", "kind"});
  field.allowKeys(otherKeys);
  GroupKind result{readGroup(field["group"]), field.required("kind").text()};
  // A custom resource's kind may start in lower case, unlike Kubernetes' own.
  const char first = isDnsLabel(lowerCase(result.kind)) ? result.kind.front() : '0';
  if (first < 'A' || (first > 'Z' && matchesAny(builtInGroups(), result.group))) {
    field["kind"].fail(inQuotes(result.kind) + " is not a kind; write it as in a manifest, such as ConfigMap");
  }
  return result;
}

GroupKind readKindPattern(const Field& field, std::vector<std::string_view> otherKeys) {
  if (!field.isMap() || field["kind"].node().text != "*") {
    return readGroupKind(field, std::move(otherKeys));
  }
  otherKeys.insert(otherKeys.end(), {"group", "kind"});
  field.allowKeys(otherKeys);
  return {field["group"].node().text == "*" ? "*" : readGroup(field["group"]), "*"};
}

Match Match::read(const Field& field, Kinds demand) {
  field.allowKeys({"kinds", "namespaces", "selector", "when", "users", "namespaceSelector"});
  const bool namesKinds = demand == Kinds::required || field["kinds"].isSet();
  Match match{namesKinds ? field.required("kinds").each(readKindEntry) : std::vector<Kind>{{{"*", "*"}, ""}},
              field["namespaces"].patterns(),
              readSelector(field["selector"]),
              field["when"].each(Predicate::read),
              field["users"].patterns(),
              readSelector(field["namespaceSelector"])};
  if (field["namespaces"].isSet() && match.namespaces.empty()) {
    field["namespaces"].fail("the list is empty; leave it out to match every namespace");
  }
  if (field["users"].isSet() && match.users.empty()) {
    field["users"].fail("the list is empty; leave it out to match every writer");
  }
  return match;
}

bool Match::hasKind(const GroupKind& kind) const {
  return std::ranges::any_of(kinds, [&](const Kind& entry) { return entry.covers(kind); });
}

bool Match::matches(const Write& write, Value object, Evidence& evidence) const {
  const bool isCandidate = mayMatch(write, object);
  if (!isCandidate || namespaceSelector.requirements.empty()) {
    return isCandidate;
  }
  const Value home = write.kind == kNamespaceKind ? object
                     : write.ns.empty()           ? Value()
                                                  : evidence.namespaceNamed(write.ns);
  return home.isSet() && namespaceSelector.selects(home);
}

bool Match::mayMatch(const Write& write, Value object) const {
  const auto holds = [&](const Predicate& predicate) { return predicate.holds({object, write.oldObject}); };
  return object.isSet() && hasKind(write.kind) && (namespaces.empty() || matchesAny(namespaces, write.ns)) &&
         (users.empty() || matchesAny(users, write.user.name)) && selector.selects(object) &&
         std::ranges::all_of(when, holds);
}

bool Match::matchedBefore(const Write& write, Evidence& evidence) const {
  return !readsOld() && matches(write, write.oldObject, evidence);
}

bool Match::readsOld() const { return std::ranges::any_of(when, &Predicate::readsOld); }

bool Match::readsOnlyMetadata() const {
  return std::ranges::all_of(when, [](const Predicate& test) {
    return std::ranges::all_of(
        test.fieldsRead(), [](const Operand::Source& field) { return field.path.leadingKeys().front() == "metadata"; });
  });
}

Template Match::readTemplate(const Field& field) const {
  Template result = field.parsed(Template::parse);
  if (hasKind(kSecretKind) && std::ranges::any_of(result.paths(), readsSecretData)) {
    field.fail("would put a Secret's data into messages and logs");
  }
  return result;
}

NamedObject NamedObject::read(const Field& field, const Match& match, std::vector<std::string_view> otherKeys) {
  otherKeys.emplace_back("name");
  NamedObject named{readGroupKind(field, std::move(otherKeys)), match.readTemplate(field.required("name"))};
  if (field["name"].text().empty()) {
    field["name"].fail("is empty");
  }
  return named;
}

std::string checkedLabelKey(const std::string& key, const Field& place) {
  if (!isLabelKey(key)) {
    place.fail(inQuotes(key) + " is not a valid label key");
  }
  return key;
}

Selector readSelector(const Field& field) {
  field.allowKeys({"matchLabels", "matchExpressions"});
  Selector selector;
  for (const auto& [key, value] : field["matchLabels"].entries()) {
    selector.requirements.push_back({checkedLabelKey(key, value), {readValue(value)}});
  }
  for (const Field& expression : field["matchExpressions"].items()) {
    selector.requirements.push_back(readExpression(expression));
  }
  return selector;
}

}  // namespace ownerguard
