// A stricter mode of built-in rules for the objects that match.

#include "policies/clauses/shared.h"

namespace ownerguard {

class Raise : public ModeChanges {
 public:
  explicit Raise(const ClauseSource& source) : ModeChanges(source, true) {}
};

template std::shared_ptr<const Clause> readClause<Raise>(const ClauseSource&);

}  // namespace ownerguard
