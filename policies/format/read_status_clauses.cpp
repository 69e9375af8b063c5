#include <algorithm>

#include "policies/format/clause_readers.h"
#include "policies/model/text.h"

namespace ownerguard {
namespace {

Path readStatusPath(const Field& field) {
  Path path = field.parsed(Path::parse);
  if (path.hasWildcard() || path.leadingKeys().front() != "status") {
    field.fail("must lead to one field under status, with no [*]");
  }
  return path;
}

Scalar readScalar(const Field& field) {
  const auto scalar = Scalar::of(field.node());
  if (!scalar) {
    field.fail("expected a string, a number or a boolean");
  }
  return *scalar;
}

Clause readRequire(const Field& field, const Match&) { return Require{field.each(Predicate::read)}; }

Clause readRelated(const Field& field, const Match& match) {
  Related clause{NamedObject::read(field, match, {"require"}), field.required("require").each(Predicate::read)};
  if (clause.object.kind == GroupKind{"", "Secret"}) {
    field["kind"].fail("would put a Secret's data into messages and logs");
  }
  return clause;
}

Clause readTransitions(const Field& field, const Match&) {
  field.allowKeys({"path", "allowed", "terminal"});
  Transitions clause{readStatusPath(field.required("path"))};
  for (Scalar& value : field["terminal"].each(readScalar)) {
    clause.exits.push_back({std::move(value), {}});
  }
  for (const auto& [from, targets] : field["allowed"].entries()) {
    const auto isThis = [&from](const Transitions::Exit& exit) { return exit.from.text == from; };
    if (!targets.isSet() || std::ranges::any_of(clause.exits, isThis)) {
      targets.fail(targets.isSet() ? inQuotes(from) + " is also listed as terminal" : "expected a list");
    }
    clause.exits.push_back({Scalar::of(from), targets.each(readScalar)});
  }
  if (clause.exits.empty()) {
    field.fail("needs allowed, terminal or both");
  }
  return clause;
}

Clause readKeepConditions(const Field& field, const Match&) {
  field.allowKeys({"path", "types"});
  return KeepConditions{field["path"].isSet() ? readStatusPath(field["path"]) : Path::parse("status.conditions"),
                        field.required("types").each([](const Field& type) { return type.text(); })};
}

}  // namespace

const std::vector<ClauseReader>& statusClauseReaders() {
  static const std::vector<ClauseReader> readers{
      {"require", readRequire},
      {"related", readRelated},
      {"transitions", readTransitions},
      {"keepConditions", readKeepConditions},
      {"raise", [](const Field& field, const Match&) { return readRaise(field, true); }},
      {"lower", [](const Field& field, const Match&) { return readLower(field, true); }},
  };
  return readers;
}

}  // namespace ownerguard
