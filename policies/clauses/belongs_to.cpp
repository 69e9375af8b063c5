#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "policies/clauses/shared.h"

namespace ownerguard {

// The object that this one belongs to, whose operator may delete it or let it go. It judges no write: it tells the
// model of deletion what no reference shows.
class BelongsTo : public Clause {
 public:
  explicit BelongsTo(const ClauseSource& source) {
    const Field& field = source.field;
    Belonging& read = belonging_;
    read.owner = readGroupKind(field, {"label", "name", "namedAs", "deletedWith", "keptWith", "exceptWithCrd"});
    if (const std::string_view key = field.oneOf({"label", "name", "namedAs"}); key == "label") {
      read.name = Template::parse(R"({metadata.labels[")" + checkedLabelKey(field[key].text(), field[key]) + R"("]})");
    } else if (key == "name") {
      read.name = readOwnersName(field[key], source.match);
    } else {
      read.namedAs = readDependentsNames(field[key], source.match, read.owner);
    }
    read.deletedWith = readOwnerTests(field["deletedWith"]);
    read.keptWith = readOwnerTests(field["keptWith"]);
    read.exceptWithCrd = field["exceptWithCrd"].isTrue();
  }

  bool bearsOnReviews() const override { return false; }
  void addTo(Ties& ties, const Match& match) const override { ties.add(match, belonging_); }
  std::vector<GroupKind> ownerKinds() const override { return {belonging_.owner}; }

  std::string explain(const PolicyRule& rule) const override {
    std::vector<std::string> kinds;
    std::ranges::transform(rule.match.kinds, std::back_inserter(kinds),
                           [](const Match::Kind& kind) { return kind.name.kind; });
    const auto when = [](const char* verb, const Belonging::Tests& tests) {
      return !tests ? ""
                    : fmt::format(", and the operator {} when that goes{}", verb,
                                  tests->empty() ? "" : " depending on " + tests->front().path().text());
    };
    const Field clause = rule.source["belongsTo"];
    const std::string how = clause["label"].isSet()  ? "that its label " + clause["label"].text() + " names"
                            : clause["name"].isSet() ? "named " + clause["name"].text()
                                                     : "that names it";
    return fmt::format("A {} belongs to the {} {}{}{}.", join(kinds, " or "), belonging_.owner.kind,
                       printable(how, 400), when("deletes it", belonging_.deletedWith),
                       when("keeps it", belonging_.keptWith));
  }

  void inspect(const PolicyRule& rule, const Warn& warn) const override {
    if (!rule.match.users.empty() || rule.match.readsOld()) {
      warn(rule.source["match"], "never matches, as belongsTo is about no write, and knows no users or old values");
    }
    for (const char* const key : {"deletedWith", "keptWith"}) {
      const Field field = rule.source["belongsTo"][key];
      if (const auto tests = readOwnerTests(field); tests && std::ranges::any_of(*tests, &Predicate::readsOld)) {
        warn(field, "never holds, as the owner has no old values");
      }
    }
  }

 private:
  static Belonging::Tests readOwnerTests(const Field& field) {
    if (field.isMap()) {
      field.fail("expected true, false or a list of tests");
    }
    return field.node().type == Value::Type::list ? field.each(Predicate::read)
           : field.isTrue()                       ? Belonging::Tests(std::in_place)
                                                  : std::nullopt;
  }

  static Template readOwnersName(const Field& field, const Match& match) {
    Template name = match.readTemplate(field);
    if (std::ranges::any_of(name.paths(), [](const Path& path) { return path.leadingKeys().front() != "metadata"; })) {
      field.fail("may read only the object's metadata");
    }
    return name;
  }

  // The object itself is never read.
  static std::vector<Template> readDependentsNames(const Field& field, const Match& match, const GroupKind& owner) {
    if (!match.namespaces.empty() || !match.selector.requirements.empty() || !match.when.empty() ||
        !match.namespaceSelector.requirements.empty()) {
      field.fail("takes a match with kinds alone");
    }
    if (owner == kSecretKind) {
      field.fail("would read Secrets");
    }
    return field.each([](const Field& name) { return name.parsed(Template::parse); });
  }

  Belonging belonging_{};
};

template std::shared_ptr<const Clause> readClause<BelongsTo>(const ClauseSource&);

}  // namespace ownerguard
