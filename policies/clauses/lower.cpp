// A milder mode of built-in rules for the objects that match.

#include "policies/clauses/shared.h"

namespace ownerguard {

class Lower : public ModeChanges {
 public:
  explicit Lower(const ClauseSource& source) : ModeChanges(source, false) {}
};

template std::shared_ptr<const Clause> readClause<Lower>(const ClauseSource&);

}  // namespace ownerguard
