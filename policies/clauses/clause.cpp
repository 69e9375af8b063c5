#include "policies/clauses/clause.h"

#include <algorithm>

namespace ownerguard {
namespace {

enum class Usable { forOwners, forStatus, forBoth };

struct ClauseType {
  std::string_view key;
  Usable usable;
  std::shared_ptr<const Clause> (*read)(const ClauseSource&);
};

}  // namespace

// Every clause. docs/policies.md describes each.
constexpr std::array kClauseTypes{
    ClauseType{"forbid", Usable::forOwners, readClause<class Forbid>},
    ClauseType{"onlyControllers", Usable::forOwners, readClause<class OnlyControllers>},
    ClauseType{"onlyOwners", Usable::forOwners, readClause<class OnlyOwners>},
    ClauseType{"required", Usable::forOwners, readClause<class Required>},
    ClauseType{"supersedes", Usable::forOwners, readClause<class Supersedes>},
    ClauseType{"allowHandover", Usable::forOwners, readClause<class AllowHandover>},
    ClauseType{"belongsTo", Usable::forOwners, readClause<class BelongsTo>},
    ClauseType{"keptOnPrune", Usable::forOwners, readClause<class KeptOnPrune>},
    ClauseType{"guardDelete", Usable::forOwners, readClause<class GuardDelete>},
    ClauseType{"protect", Usable::forOwners, readClause<class Protect>},
    ClauseType{"require", Usable::forStatus, readClause<class Require>},
    ClauseType{"related", Usable::forStatus, readClause<class Related>},
    ClauseType{"transitions", Usable::forStatus, readClause<class Transitions>},
    ClauseType{"keepConditions", Usable::forStatus, readClause<class KeepConditions>},
    ClauseType{"raise", Usable::forBoth, readClause<class Raise>},
    ClauseType{"lower", Usable::forBoth, readClause<class Lower>},
};

PolicyRule readPolicyRule(const Field& field, bool isAboutStatus) {
  std::vector<std::string_view> clauses;
  for (const ClauseType& type : kClauseTypes) {
    if (type.usable != (isAboutStatus ? Usable::forOwners : Usable::forStatus)) {
      clauses.push_back(type.key);
    }
  }
  std::vector<std::string_view> keys = clauses;
  keys.insert(keys.end(), {"match", "message", "warnOnly"});
  field.allowKeys(keys);

  Match match = Match::read(field.required("match"));
  const std::string_view key = field.oneOf(clauses);
  auto clause = std::ranges::find(kClauseTypes, key, &ClauseType::key)->read({field[key], match, isAboutStatus});
  auto message = field["message"].isSet() ? std::optional(match.readTemplate(field["message"])) : std::nullopt;
  return {std::move(match), std::move(clause), std::move(message),
          field["warnOnly"].isTrue() ? Severity::mild : Severity::full, field};
}

bool Need::Owner::fits(const OwnerReference& owner) const {
  return (!kind || owner.fits(*kind)) && (!isController || owner.isController()) &&
         std::ranges::none_of(except, [&](const GroupKind& other) { return owner.fits(other); });
}

bool Need::isMetBy(const Owners& owners) const {
  const bool hasOne = std::ranges::any_of(without ? *without : withOwner, [&](const Owner& wanted) {
    return std::ranges::any_of(owners, [&](const OwnerReference& owner) { return wanted.fits(owner); });
  });
  return hasOne != without.has_value();
}

bool Need::isMetBy(const ownerguard::Write& write, Phase phase) const {
  switch (on) {
    case Write::ownersOrMatchChange:
    case Write::matchChanges:
      return write.canChangeOwners();
    case Write::statusChanges:
      // Defaults must not make something out of a status that is null or no map.
      return phase == Phase::validating && write.object["status"].isMap() &&
             meetsTrigger(write, Trigger::statusChanged);
    case Write::deletion:
      return write.operation == Operation::remove;
    case Write::anyDeletion:
      return phase == Phase::validating && meetsTrigger(write, Trigger::deletion);
    default:
      return false;
  }
}

std::vector<GroupKind> Clause::ownerKinds() const {
  std::vector<GroupKind> kinds;
  for (const Need::Owner& owner : need_.withOwner) {
    kinds.insert(kinds.end(), owner.except.begin(), owner.except.end());
    if (owner.kind) {
      kinds.push_back(*owner.kind);
    }
  }
  return kinds;
}

}  // namespace ownerguard
