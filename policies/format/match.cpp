#include "policies/format/match.h"

#include <algorithm>

#include "policies/model/text.h"

namespace ownerguard {
namespace {

Match::Kind readKindEntry(const Field& field) {
  Match::Kind kind{readGroupKind(field, {"resource"}), field["resource"].textOr("")};
  if (field["resource"].isSet() && !isDnsLabel(kind.resource)) {
    field["resource"].fail("expected the kind's plural in lower case, such as deployments");
  }
  return kind;
}

bool readsSecretData(const Path& path) {
  const std::vector<std::string> keys = path.leadingKeys();
  return keys.front() == "data" || keys.front() == "stringData" ||
         keys.back() == "kubectl.kubernetes.io/last-applied-configuration";
}

}  // namespace

GroupKind readGroupKind(const Field& field, std::vector<std::string_view> otherKeys) {
  otherKeys.insert(otherKeys.end(), {"group", "kind"});
  field.allowKeys(otherKeys);
  if (!field["group"].isSet()) {
    field["group"].fail(R"(is required; the core group is "")");
  }
  GroupKind result{field["group"].text(), field.required("kind").text()};
  if (!result.group.empty() && (!isDnsSubdomain(result.group) || result.group == "v1" || result.group == "core")) {
    field["group"].fail(inQuotes(result.group) +
                        R"( is not an API group; leave out the version, and write "" for core)");
  }
  if (!isDnsLabel(lowerCase(result.kind)) || result.kind.front() < 'A' || result.kind.front() > 'Z') {
    field["kind"].fail(inQuotes(result.kind) + " is not a kind; write it as in a manifest, such as ConfigMap");
  }
  return result;
}

Match Match::read(const Field& field) {
  field.allowKeys({"kinds", "namespaces", "selector", "when"});
  Match match{field.required("kinds").each(readKindEntry), field["namespaces"].patterns(),
              readSelector(field["selector"]), field["when"].each(Predicate::read)};
  if (field["namespaces"].isSet() && match.namespaces.empty()) {
    field["namespaces"].fail("the list is empty; leave it out to match every namespace");
  }
  return match;
}

bool Match::hasKind(const GroupKind& kind) const { return std::ranges::count(kinds, kind, &Kind::name) > 0; }

bool Match::matches(const Write& write, Value object) const {
  const auto holds = [&](const Predicate& predicate) { return predicate.test(object) == Predicate::Result::holds; };
  return object.isSet() && hasKind(write.kind) && (namespaces.empty() || matchesAny(namespaces, write.ns)) &&
         selector.selects(object) && std::ranges::all_of(when, holds);
}

Template Match::readTemplate(const Field& field) const {
  Template result = field.parsed(Template::parse);
  if (hasKind({"", "Secret"}) && std::ranges::any_of(result.paths(), readsSecretData)) {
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

}  // namespace ownerguard
