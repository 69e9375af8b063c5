// The tool that applies what matches leaves it in the cluster when it is taken out of the manifests. It judges no
// write: it tells `check --base` what a change does not delete.

#include "policies/clauses/shared.h"

namespace ownerguard {

class KeptOnPrune : public Clause {
 public:
  explicit KeptOnPrune(const ClauseSource& source) {
    need_.on = source.field.boolean() ? Need::Write::pruning : Need::Write::none;
  }

  bool bearsOnReviews() const override { return false; }

  std::string explain(const PolicyRule& rule) const override {
    return need_.on == Need::Write::none
               ? ""
               : "The rule at " + rule.source.location() + " keeps it when it leaves the manifests.";
  }
};

template std::shared_ptr<const Clause> readClause<KeptOnPrune>(const ClauseSource&);

}  // namespace ownerguard
