// Once it exists, one object controls in place of a controller of an older kind. The operator fails before it writes,
// so the repair hands over on a write of any kind.

#include <fmt/format.h>

#include "policies/clauses/shared.h"

namespace ownerguard {

class Supersedes : public Clause {
 public:
  explicit Supersedes(const ClauseSource& source)
      : controller_(NamedObject::read(source.field, source.match, {"over"})),
        over_(readGroupKind(source.field.required("over"))) {
    if (controller_.kind == over_) {
      source.field["over"].fail("a kind cannot supersede itself");
    }
    need_ = {.on = Need::Write::ownersOrMatchChange,
             .withOwner = {{over_, true}},
             .repairs = true,
             .repairsOnAnyWrite = true};
  }

  const NamedObject* successorOf(const OwnerReference& owner) const override {
    return owner.is(over_) ? &controller_ : nullptr;
  }
  bool expectsHandover(const OwnerReference& from, const OwnerReference& to) const override {
    return from.is(over_) && to.is(controller_.kind);
  }

  std::optional<Breach> judge(const PolicyRule& rule, const ClauseInput& input) const override {
    const Write& write = input.write;
    Owners superseded = write.owners;
    std::erase_if(superseded,
                  [&](const OwnerReference& owner) { return !owner.isController() || owner.is(controller_.kind); });
    // A third party's controller is left alone.
    if (superseded.empty() ||
        !std::ranges::all_of(superseded, [&](const OwnerReference& owner) { return owner.is(over_); })) {
      return {};
    }
    const Edit edit{superseded, findCandidate(controller_, input).owner};
    if (!edit.add) {
      return {};
    }
    return Breach{.problem = fmt::format("{} supersedes {}", edit.add->describe(), describe(superseded)),
                  .effect = "Kubernetes allows one controller, so it cannot take over",
                  .fix = "Replace the reference",
                  .stored = introducedOwners(rule, input).empty(),
                  .repair = [&input, edit] { return planRepair(input.write, edit, input.evidence); }};
  }

 private:
  NamedObject controller_;
  GroupKind over_;
};

template std::shared_ptr<const Clause> readClause<Supersedes>(const ClauseSource&);

}  // namespace ownerguard
