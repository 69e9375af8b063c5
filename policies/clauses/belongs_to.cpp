#include <algorithm>

#include "policies/clauses/shared.h"

namespace ownerguard {

// A label names the object that this one belongs to, whose operator may delete both. It judges no write: it tells the
// model of deletion what no reference shows.
class BelongsTo : public Clause {
 public:
  explicit BelongsTo(const ClauseSource& source) {
    const Field& field = source.field;
    Belonging& read = belonging.emplace(Belonging{readGroupKind(field, {"label", "deletedWith"}),
                                                  checkedLabelKey(field.required("label").text(), field["label"])});
    if (const Field tests = field["deletedWith"]; tests.node().type == Value::Type::list) {
      read.deletedWith = tests.each(Predicate::read);
    } else if (tests.isMap()) {
      tests.fail("expected true, false or a list of tests");
    } else if (tests.isTrue()) {
      read.deletedWith.emplace();
    }
  }

  void inspect(const PolicyRule& rule, const Warn& warn) const override {
    if (!rule.match.users.empty() || rule.match.readsOld()) {
      warn(rule.source["match"], "never matches, as belongsTo is about no write, and knows no users or old values");
    }
    if (belonging && belonging->deletedWith && std::ranges::any_of(*belonging->deletedWith, &Predicate::readsOld)) {
      warn(rule.source["belongsTo"]["deletedWith"], "never holds, as the owner has no old values");
    }
  }
};

template std::shared_ptr<const Clause> readClause<BelongsTo>(const ClauseSource&);

}  // namespace ownerguard
