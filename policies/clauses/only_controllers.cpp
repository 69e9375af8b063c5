// The kinds that may control an object.

#include "policies/clauses/shared.h"

namespace ownerguard {

class OnlyControllers : public Clause {
 public:
  explicit OnlyControllers(const ClauseSource& source) {
    need = {
        Need::Write::ownersOrMatchChange,
        {{.isController = true, .except = source.field.each([](const Field& item) { return readGroupKind(item); })}}};
  }

  bool forbids(const OwnerReference& owner) const override { return need.withOwner.front().fits(owner); }

  std::optional<Breach> judge(const PolicyRule& rule, const ClauseInput& input) const override {
    const Owners others = introducedOwners(rule, input);
    if (others.empty()) {
      return {};
    }
    std::vector<std::string> kinds;
    std::ranges::transform(need.withOwner.front().except, std::back_inserter(kinds), &GroupKind::kind);
    return Breach{fmt::format("{} must not control this {}", describe(others), input.write.kind.kind),
                  "Kubernetes would delete it with that owner. Give it to a " + join(kinds, " or ")};
  }
};

template std::shared_ptr<const Clause> readClause<OnlyControllers>(const ClauseSource&);

}  // namespace ownerguard
