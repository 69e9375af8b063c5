// A milder mode of built-in rules for the objects that match.

#include "policies/clauses/shared.h"
#include "policies/model/documents.h"

namespace ownerguard {

class Lower : public Clause {
 public:
  explicit Lower(const ClauseSource& source) {
    modeChanges = readModeChanges(source, false, [](const Field& mode) {
      if (readMode(mode) == Mode::deny) {
        mode.fail("expected off, audit or warn");
      }
      return readMode(mode);
    });
  }
};

template std::shared_ptr<const Clause> readClause<Lower>(const ClauseSource&);

}  // namespace ownerguard
