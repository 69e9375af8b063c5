// The controller that an object must have, while that exists. The repair adopts, but only on the write that makes the
// object match: on any other it would bring back a reference that was removed by hand.

#include "policies/clauses/shared.h"

namespace ownerguard {

class Required : public Clause {
 public:
  explicit Required(const ClauseSource& source) : controller_(NamedObject::read(source.field, source.match)) {
    need = {.on = Need::Write::matchChanges, .withoutController = true, .repairs = true};
  }

  bool expectsHandover(const OwnerReference& from, const OwnerReference& to) const override {
    return to.is(controller_.kind) && !from.is(controller_.kind);
  }

  std::optional<Breach> judge(const PolicyRule& rule, const ClauseInput& input) const override {
    const Write& write = input.write;
    if (!write.subresource.empty() || controllerOf(write.owners) != nullptr ||
        rule.match.matches(write, write.oldObject, input.evidence)) {
      return {};
    }
    const auto found = findCandidate(controller_, input).controller;
    if (!found) {
      return {};
    }
    const OwnerReference& controller = *found;
    const bool isSuperseded = std::ranges::any_of(input.matched, [&](const PolicyRule* other) {
      const NamedObject* const successor = other->clause->successorOf(controller);
      return successor != nullptr && findCandidate(*successor, input).controller;
    });
    const auto stored = std::ranges::find(write.oldOwners, controller.uid, &OwnerReference::uid);
    const bool isReleased =
        stored != write.oldOwners.end() && (!holds(write.owners, controller.uid) || stored->isController());
    if (isSuperseded || isReleased) {
      return {};
    }
    return Breach{.problem = fmt::format("this {} is not controlled by {}", write.kind.kind, controller.describe()),
                  .advice = "Kubernetes will not delete it with that owner. Add the reference",
                  .repair = [&input, controller] { return planRepair(input.write, {{}, controller}, input.evidence); }};
  }

 private:
  NamedObject controller_;
};

template std::shared_ptr<const Clause> readClause<Required>(const ClauseSource&);

}  // namespace ownerguard
