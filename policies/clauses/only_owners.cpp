#include "policies/clauses/shared.h"

namespace ownerguard {

class OnlyOwners : public OnlyKinds {
 public:
  explicit OnlyOwners(const ClauseSource& source) : OnlyKinds(source, false) {}
};

template std::shared_ptr<const Clause> readClause<OnlyOwners>(const ClauseSource&);

}  // namespace ownerguard
