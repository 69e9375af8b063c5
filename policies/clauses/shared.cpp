#include "policies/clauses/shared.h"

#include <fmt/format.h>

#include <set>

#include "policies/graph/ancestors.h"
#include "policies/model/documents.h"
#include "policies/rules/rule.h"

namespace ownerguard {

Owners introducedOwners(const PolicyRule& rule, const ClauseInput& input) {
  const Write& write = input.write;
  const auto isNeeded = [&](const OwnerReference& owner) {
    return std::ranges::any_of(rule.clause->need().withOwner,
                               [&](const Need::Owner& wanted) { return wanted.fits(owner); });
  };
  const bool matchedBefore = rule.match.matchedBefore(write, input.evidence);
  std::set<std::string_view> stored;
  for (const OwnerReference& owner : write.oldOwners) {
    if (matchedBefore && isNeeded(owner)) {
      stored.insert(owner.uid);
    }
  }
  Owners owners = write.owners;
  std::erase_if(owners, [&](const OwnerReference& owner) { return !isNeeded(owner) || stored.contains(owner.uid); });
  return owners;
}

bool isPermitted(const OwnerReference& owner, const ClauseInput& input) {
  return std::ranges::none_of(input.matched, [&](const PolicyRule* other) { return other->clause->forbids(owner); });
}

OnlyKinds::OnlyKinds(const ClauseSource& source, bool isAboutController) {
  const auto kinds = source.field.each([](const Field& item) { return readKindPattern(item); });
  need_ = {Need::Write::ownersOrMatchChange, {{.isController = isAboutController, .except = kinds}}};
}

std::optional<Breach> OnlyKinds::judge(const PolicyRule& rule, const ClauseInput& input) const {
  const Owners others = introducedOwners(rule, input);
  if (others.empty()) {
    return {};
  }
  const Need::Owner& wanted = need_.withOwner.front();
  std::vector<std::string> kinds;
  std::ranges::transform(wanted.except, std::back_inserter(kinds), [](const GroupKind& kind) {
    return kind.kind == "*" ? "kind of " + inQuotes(kind.group) : kind.kind;
  });
  return Breach{fmt::format("{} must not {} this {}", describe(others), wanted.isController ? "control" : "own",
                            input.write.kind.kind),
                kDeletedWithIt, "Give it to a " + join(kinds, " or ")};
}

Candidate findCandidate(const NamedObject& named, const ClauseInput& input, bool asController) {
  const auto refuse = [](Repair::Outcome outcome, std::string why) { return Candidate{{}, {outcome, std::move(why)}}; };
  const auto name = named.name.name(input.write.object);
  if (!name) {
    return refuse(Repair::Outcome::impossible, "this object does not say which " + named.kind.kind + " it belongs to");
  }
  const std::string subject = named.kind.kind + ' ' + inQuotes(*name);
  const ObjectAnswer answer = input.evidence.findNamed(named.kind, input.write.ns, *name);
  if (answer.presence == Presence::unknown) {
    return refuse(Repair::Outcome::undecided, subject + " could not be read");
  }
  if (answer.presence == Presence::absent) {
    return refuse(Repair::Outcome::impossible, subject + " does not exist");
  }
  if (answer.object->terminating) {
    return refuse(Repair::Outcome::impossible, subject + " is being deleted");
  }
  OwnerReference owner = answer.object->self;
  owner.controller = asController ? std::optional(true) : std::nullopt;
  const std::string mayNot = subject + (asController ? " may not control this object" : " may not own this object");
  if (!isPermitted(owner, input)) {
    return refuse(Repair::Outcome::impossible, mayNot);
  }
  const AncestorSearch cycle = findCycleThrough(*answer.object, input.write, input.evidence);
  if (cycle.through) {
    return refuse(Repair::Outcome::impossible, mayNot + ", as it depends on it");
  }
  if (!cycle.isComplete) {
    return refuse(Repair::Outcome::undecided, "the owners of " + subject + " could not all be read");
  }
  return {owner};
}

Path readStatusPath(const Field& field) {
  Path path = field.parsed(Path::parse);
  if (path.hasWildcard() || path.leadingKeys().front() != "status") {
    field.fail("must lead to one field under status, with no [*]");
  }
  return path;
}

std::optional<Value> statusValueAt(const Path& path, Value object) {
  const auto values = object["status"].isMap() ? path.select(object) : std::nullopt;
  return values && values->size() == 1 ? std::optional(values->front()) : std::nullopt;
}

ModeChanges::ModeChanges(const ClauseSource& source, bool isRaise) {
  std::vector<std::string_view> names;
  for (const Rule* const rule : builtInRules()) {
    // The backstop could not follow a change to `protected`.
    if (rule->isAboutStatus() == source.isAboutStatus && rule != &kProtected) {
      names.push_back(rule->name);
    }
  }
  source.field.allowKeys(names);
  for (const auto& [name, field] : source.field.entries()) {
    const Mode mode = !isRaise ? readMode(field) : field.choice({"warn", "deny"}) == 0 ? Mode::warn : Mode::deny;
    if (!isRaise && mode == Mode::deny) {
      field.fail("expected off, audit or warn");
    }
    changes_.push_back({findRule(name), mode, isRaise, field});
  }
  if (changes_.empty()) {
    source.field.fail("names no rule");
  }
}

const Clause::ModeChange* ModeChanges::changeTo(const Rule& rule) const {
  const auto found = std::ranges::find(changes_, &rule, &ModeChange::rule);
  return found == changes_.end() ? nullptr : &*found;
}

}  // namespace ownerguard
