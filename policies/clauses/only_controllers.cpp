#include "policies/clauses/shared.h"

namespace ownerguard {

class OnlyControllers : public OnlyKinds {
 public:
  explicit OnlyControllers(const ClauseSource& source) : OnlyKinds(source, true) {}
};

template std::shared_ptr<const Clause> readClause<OnlyControllers>(const ClauseSource&);

}  // namespace ownerguard
