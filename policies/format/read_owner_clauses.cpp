#include "policies/format/clause_readers.h"

namespace ownerguard {
namespace {

Clause readForbid(const Field& field, const Match& match) {
  return Forbid{field.each([&](const Field& item) {
    Forbid::Entry entry{.kind = readGroupKind(item, {"as", "replaceWith"})};
    entry.onlyAsController = item["as"].isSet() && item["as"].choice({"owner", "controller"}) == 1;
    if (const Field replacement = item["replaceWith"]; replacement.isSet()) {
      entry.replaceWith = NamedObject::read(replacement, match);
      if (entry.replaceWith->kind == entry.kind) {
        replacement.fail("names the kind that it forbids");
      }
    }
    return entry;
  })};
}

Clause readOnlyControllers(const Field& field, const Match&) {
  return OnlyControllers{field.each([](const Field& item) { return readGroupKind(item); })};
}

Clause readRequired(const Field& field, const Match& match) { return Required{NamedObject::read(field, match)}; }

Clause readSupersedes(const Field& field, const Match& match) {
  Supersedes clause{NamedObject::read(field, match, {"over"}), readGroupKind(field.required("over"))};
  if (clause.controller.kind == clause.over) {
    field["over"].fail("a kind cannot supersede itself");
  }
  return clause;
}

Clause readAllowHandover(const Field& field, const Match&) {
  field.allowKeys({"from", "to"});
  return AllowHandover{readGroupKind(field.required("from")), readGroupKind(field.required("to"))};
}

Clause readGuardDelete(const Field& field, const Match& match) {
  GuardDelete clause{.dependents = readGroupKind(field, {"labels", "selector", "ownedBy"}),
                     .selector = readSelector(field["selector"])};
  for (const auto& [key, value] : field["labels"].entries()) {
    clause.labels.emplace_back(checkedLabelKey(key, value), match.readTemplate(value));
  }
  if (field["ownedBy"].isSet()) {
    clause.ownedBy = readGroupKind(field["ownedBy"]);
  }
  return clause;
}

}  // namespace

const std::vector<ClauseReader>& ownerClauseReaders() {
  static const std::vector<ClauseReader> readers{
      {"forbid", readForbid},
      {"onlyControllers", readOnlyControllers},
      {"required", readRequired},
      {"supersedes", readSupersedes},
      {"allowHandover", readAllowHandover},
      {"guardDelete", readGuardDelete},
      {"raise", [](const Field& field, const Match&) { return readRaise(field, false); }},
      {"lower", [](const Field& field, const Match&) { return readLower(field, false); }},
  };
  return readers;
}

}  // namespace ownerguard
