// The owner that an object must have: a named one while that exists, or else any of a kind. The repair adopts, but only
// on the write that makes the object match: on any other it would bring back a reference that was removed by hand.

#include <fmt/format.h>

#include <algorithm>

#include "policies/clauses/shared.h"

namespace ownerguard {

class Required : public Clause {
 public:
  explicit Required(const ClauseSource& source)
      : kind_(readGroupKind(source.field, {"name", "controller"})),
        isController_(!source.field["controller"].isSet() || source.field["controller"].boolean()) {
    std::vector<Need::Owner> enough{{kind_, isController_}};
    if (source.field["name"].isSet()) {
      named_ = NamedObject::read(source.field, source.match, {"controller"});
      // Another controller is left alone. Another owner of the kind is no substitute.
      enough.assign(isController_ ? 1 : 0, {.isController = true});
    }
    need_ = {.on = Need::Write::matchChanges, .without = enough, .repairs = named_.has_value()};
  }

  bool expectsHandover(const OwnerReference& from, const OwnerReference& to) const override {
    return isController_ && to.is(kind_) && !from.is(kind_);
  }

  std::optional<Breach> judge(const PolicyRule& rule, const ClauseInput& input) const override {
    const Write& write = input.write;
    if (!write.subresource.empty() || !need_.isMetBy(write.owners) || rule.match.matchedBefore(write, input.evidence)) {
      return {};
    }
    const auto breach = [&](const std::string& owner) {
      return Breach{
          fmt::format("this {} is not {} by {}", write.kind.kind, isController_ ? "controlled" : "owned", owner),
          "Kubernetes will not delete it with that owner", "Add the reference"};
    };
    if (!named_) {
      return breach("a " + kind_.kind);
    }
    const auto owner = findCandidate(*named_, input, isController_).owner;
    if (!owner || (!isController_ && holds(write.owners, owner->uid)) || isLetGo(*owner, input)) {
      return {};
    }
    Breach result = breach(owner->describe());
    result.repair = [&input, owner] { return planRepair(input.write, {{}, owner}, input.evidence); };
    return result;
  }

 private:
  // Whether another has taken its place, or this very write releases the object from it.
  static bool isLetGo(const OwnerReference& owner, const ClauseInput& input) {
    const Write& write = input.write;
    const bool isSuperseded = std::ranges::any_of(input.matched, [&](const PolicyRule* other) {
      const NamedObject* const successor = other->clause->successorOf(owner);
      return successor != nullptr && findCandidate(*successor, input).owner;
    });
    const auto stored = std::ranges::find(write.oldOwners, owner.uid, &OwnerReference::uid);
    return isSuperseded ||
           (stored != write.oldOwners.end() && (!holds(write.owners, owner.uid) || stored->isController()));
  }

  GroupKind kind_;
  bool isController_;
  std::optional<NamedObject> named_;
};

template std::shared_ptr<const Clause> readClause<Required>(const ClauseSource&);

}  // namespace ownerguard
