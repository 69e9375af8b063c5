// Owners that an object must not have. The repair drops them, and may put another controller in their place.

#include <fmt/format.h>

#include "policies/clauses/shared.h"

namespace ownerguard {

class Forbid : public Clause {
 public:
  explicit Forbid(const ClauseSource& source) {
    need_ = {.on = Need::Write::ownersOrMatchChange, .repairs = true};
    replacements_ = source.field.each([&](const Field& item) {
      const GroupKind kind = readKindPattern(item, {"as", "replaceWith"});
      need_.withOwner.push_back({kind, item["as"].isSet() && item["as"].choice({"owner", "controller"}) == 1});
      const Field field = item["replaceWith"];
      auto replacement = field.isSet() ? std::optional(NamedObject::read(field, source.match)) : std::nullopt;
      if (replacement && kind.covers(replacement->kind)) {
        field.fail("names the kind that it forbids");
      }
      return replacement;
    });
  }

  bool forbids(const OwnerReference& owner) const override { return entryFor(owner) < replacements_.size(); }

  std::optional<Breach> judge(const PolicyRule& rule, const ClauseInput& input) const override {
    const Owners forbidden = introducedOwners(rule, input);
    if (forbidden.empty()) {
      return {};
    }
    const std::size_t entry = entryFor(forbidden.front());
    const auto& replacement = replacements_[entry];
    return Breach{
        .problem = fmt::format("{} must not {} this {}", describe(forbidden),
                               need_.withOwner[entry].isController ? "control" : "own", input.write.kind.kind),
        .effect = kDeletedWithIt,
        .fix = replacement ? "Make its " + replacement->kind.kind + " the controller" : "Remove the reference",
        .repair = [this, &input, forbidden] { return repair(forbidden, input); }};
  }

 private:
  std::size_t entryFor(const OwnerReference& owner) const {
    return std::ranges::find_if(need_.withOwner, [&](const Need::Owner& entry) { return entry.fits(owner); }) -
           need_.withOwner.begin();
  }

  Repair repair(const Owners& forbidden, const ClauseInput& input) const {
    const bool permittedControllerRemains = std::ranges::any_of(input.write.owners, [&](const OwnerReference& owner) {
      return owner.isController() && isPermitted(owner, input);
    });
    Edit edit{forbidden};
    for (const OwnerReference& owner : forbidden) {
      const auto& replacement = replacements_[entryFor(owner)];
      if (replacement && owner.isController() && !permittedControllerRemains) {
        Candidate candidate = findCandidate(*replacement, input);
        if (!candidate.owner) {
          return candidate.obstacle;
        }
        edit.add = std::move(candidate.owner);
        break;
      }
    }
    return planRepair(input.write, edit, input.evidence);
  }

  std::vector<std::optional<NamedObject>> replacements_;  // One for each forbidden owner.
};

template std::shared_ptr<const Clause> readClause<Forbid>(const ClauseSource&);

}  // namespace ownerguard
