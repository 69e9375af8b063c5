// A change of controller that is no takeover.

#include "policies/clauses/shared.h"

namespace ownerguard {

class AllowHandover : public Clause {
 public:
  explicit AllowHandover(const ClauseSource& source) {
    source.field.allowKeys({"from", "to"});
    from_ = readGroupKind(source.field.required("from"));
    to_ = readGroupKind(source.field.required("to"));
  }

  bool expectsHandover(const OwnerReference& from, const OwnerReference& to) const override {
    return from.is(from_) && to.is(to_);
  }

 private:
  GroupKind from_;
  GroupKind to_;
};

template std::shared_ptr<const Clause> readClause<AllowHandover>(const ClauseSource&);

}  // namespace ownerguard
