// Tests that another object must not fail. What it held at an earlier write is not known, so only the write that makes
// this one match is judged.

#include <fmt/format.h>

#include "policies/clauses/shared.h"

namespace ownerguard {

class Related : public Clause {
 public:
  explicit Related(const ClauseSource& source)
      : object_(NamedObject::read(source.field, source.match, {"require"})),
        tests_(source.field.required("require").each(Predicate::read)) {
    if (object_.kind == kSecretKind) {
      source.field["kind"].fail("would put a Secret's data into messages and logs");
    }
    need_.on = Need::Write::statusChanges;
  }

  void inspect(const PolicyRule& rule, const Warn& warn) const override {
    if (std::ranges::any_of(tests_, &Predicate::readsOld)) {
      warn(rule.source["related"]["require"], "the other object has no old values, so that test never fails");
    }
  }

  std::optional<Breach> judge(const PolicyRule& rule, const ClauseInput& input) const override {
    const Write& write = input.write;
    const auto name = object_.name.name(write.object);
    if (!name || write.origin == Origin::storage || rule.match.matchedBefore(write, input.evidence)) {
      return {};
    }
    const auto other = input.evidence.findNamed(object_.kind, write.ns, *name, true).object;
    for (const Predicate& test : tests_) {
      if (other && test.fails({other->content.root()})) {
        return storedAnyway(fmt::format("in {} {}, {}", object_.kind.kind, inQuotes(*name),
                                        test.describeFailure({other->content.root()})));
      }
    }
    return {};
  }

 private:
  NamedObject object_;
  std::vector<Predicate> tests_;
};

template std::shared_ptr<const Clause> readClause<Related>(const ClauseSource&);

}  // namespace ownerguard
