// Tests that a status must not fail.

#include "policies/clauses/shared.h"

namespace ownerguard {

class Require : public Clause {
 public:
  explicit Require(const ClauseSource& source) : tests_(source.field.each(Predicate::read)) {
    need_.on = Need::Write::statusChanges;
  }

  std::optional<Breach> judge(const PolicyRule& rule, const ClauseInput& input) const override {
    const Write& write = input.write;
    // Before its first status an object meets no requirement, and that is no stored fault.
    const bool matchedBefore = write.oldObject["status"].isMap() && write.oldObject["status"].size() > 0 &&
                               rule.match.matchedBefore(write, input.evidence);
    for (const Predicate& test : tests_) {
      if (test.fails({write.object, write.oldObject}) && !(matchedBefore && test.fails({write.oldObject}))) {
        return storedAnyway(test.describeFailure({write.object, write.oldObject}));
      }
    }
    return {};
  }

 private:
  std::vector<Predicate> tests_;
};

template std::shared_ptr<const Clause> readClause<Require>(const ClauseSource&);

}  // namespace ownerguard
