// A stricter mode of built-in rules for the objects that match.

#include "policies/clauses/shared.h"

namespace ownerguard {

class Raise : public Clause {
 public:
  explicit Raise(const ClauseSource& source) {
    modeChanges = readModeChanges(
        source, true, [](const Field& mode) { return mode.choice({"warn", "deny"}) == 0 ? Mode::warn : Mode::deny; });
  }
};

template std::shared_ptr<const Clause> readClause<Raise>(const ClauseSource&);

}  // namespace ownerguard
