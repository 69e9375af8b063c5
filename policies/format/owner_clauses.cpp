#include <fmt/format.h>

#include <algorithm>

#include "policies/format/breach.h"
#include "policies/graph/ancestors.h"
#include "policies/model/text.h"

namespace ownerguard {
namespace {

const Forbid::Entry* entryFor(const Forbid& clause, const OwnerReference& owner) {
  const auto found = std::ranges::find_if(clause.entries, [&](const Forbid::Entry& entry) {
    return owner.is(entry.kind) && (!entry.onlyAsController || owner.isController());
  });
  return found == clause.entries.end() ? nullptr : &*found;
}

bool isAmong(const std::vector<GroupKind>& kinds, const OwnerReference& owner) {
  return std::ranges::any_of(kinds, [&](const GroupKind& kind) { return owner.is(kind); });
}

bool forbids(const Clause& clause, const OwnerReference& owner) {
  if (const auto* const forbid = std::get_if<Forbid>(&clause)) {
    return entryFor(*forbid, owner) != nullptr;
  }
  const auto* const only = std::get_if<OnlyControllers>(&clause);
  return only != nullptr && owner.isController() && !isAmong(only->kinds, owner);
}

// The references that break the rule, less those that broke it in the stored object.
Owners introduced(const PolicyRule& rule, const Write& write,
                  const std::function<bool(const OwnerReference&)>& breaks) {
  Owners stored;
  if (rule.match.matches(write, write.oldObject)) {
    std::ranges::copy_if(write.oldOwners, std::back_inserter(stored), breaks);
  }
  std::vector<std::string> storedUids;
  std::ranges::transform(stored, std::back_inserter(storedUids), &OwnerReference::uid);
  std::ranges::sort(storedUids);
  Owners owners = write.owners;
  std::erase_if(owners, [&](const OwnerReference& owner) {
    return !breaks(owner) || std::ranges::binary_search(storedUids, owner.uid);
  });
  return owners;
}

bool isPermitted(const OwnerReference& owner, const ClauseInput& input) {
  return std::ranges::none_of(input.matched,
                              [&](const BoundRule& other) { return forbids(other.rule->clause, owner); });
}

// A named owner that could become the controller, or why it cannot.
struct Candidate {
  std::optional<OwnerReference> controller{};
  Repair obstacle{};
};

Candidate findCandidate(const NamedObject& named, const ClauseInput& input) {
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
  OwnerReference controller = answer.object->self;
  controller.controller = true;
  if (!isPermitted(controller, input)) {
    return refuse(Repair::Outcome::impossible, subject + " may not control this object");
  }
  const AncestorSearch cycle = findCycleThrough(*answer.object, input.write, input.evidence);
  if (cycle.through) {
    return refuse(Repair::Outcome::impossible, subject + " may not control this object, as it depends on it");
  }
  if (!cycle.isComplete) {
    return refuse(Repair::Outcome::undecided, "the owners of " + subject + " could not all be read");
  }
  return {controller};
}

bool hasSuccessor(const OwnerReference& controller, const ClauseInput& input) {
  return std::ranges::any_of(input.matched, [&](const BoundRule& other) {
    const auto* const clause = std::get_if<Supersedes>(&other.rule->clause);
    return clause != nullptr && controller.is(clause->over) && findCandidate(clause->controller, input).controller;
  });
}

Repair repairForbidden(const Forbid& clause, const Owners& forbidden, const ClauseInput& input) {
  const bool permittedControllerRemains = std::ranges::any_of(input.write.owners, [&](const OwnerReference& owner) {
    return owner.isController() && isPermitted(owner, input);
  });
  Edit edit{forbidden};
  for (const OwnerReference& owner : forbidden) {
    const auto& replacement = entryFor(clause, owner)->replaceWith;
    if (replacement && owner.isController() && !permittedControllerRemains) {
      Candidate candidate = findCandidate(*replacement, input);
      if (!candidate.controller) {
        return candidate.obstacle;
      }
      edit.controller = std::move(candidate.controller);
      break;
    }
  }
  return planRepair(input.write, edit, input.evidence);
}

std::optional<Breach> judge(const Forbid& clause, const PolicyRule& rule, const ClauseInput& input) {
  const Owners forbidden =
      introduced(rule, input.write, [&](const OwnerReference& owner) { return entryFor(clause, owner) != nullptr; });
  if (forbidden.empty()) {
    return {};
  }
  const Forbid::Entry& entry = *entryFor(clause, forbidden.front());
  return Breach{.problem = fmt::format("{} must not {} this {}", describe(forbidden),
                                       entry.onlyAsController ? "control" : "own", input.write.kind.kind),
                .advice = "Kubernetes would delete it with that owner. " +
                          (entry.replaceWith ? "Make its " + entry.replaceWith->kind.kind + " the controller"
                                             : "Remove the reference"),
                .repair = [&clause, &input, forbidden] { return repairForbidden(clause, forbidden, input); }};
}

std::optional<Breach> judge(const OnlyControllers& clause, const PolicyRule& rule, const ClauseInput& input) {
  const Owners others =
      introduced(rule, input.write, [&](const OwnerReference& owner) { return forbids(rule.clause, owner); });
  if (others.empty()) {
    return {};
  }
  std::vector<std::string> kinds;
  std::ranges::transform(clause.kinds, std::back_inserter(kinds), &GroupKind::kind);
  return Breach{.problem = fmt::format("{} must not control this {}", describe(others), input.write.kind.kind),
                .advice = "Kubernetes would delete it with that owner. Give it to a " + join(kinds, " or ")};
}

std::optional<Breach> judge(const Required& clause, const PolicyRule& rule, const ClauseInput& input) {
  const Write& write = input.write;
  // On any write but the one that makes the object match, adopting would bring back a reference removed by hand.
  if (!write.subresource.empty() || controllerOf(write.owners) != nullptr ||
      rule.match.matches(write, write.oldObject)) {
    return {};
  }
  const Candidate candidate = findCandidate(clause.controller, input);
  if (!candidate.controller || hasSuccessor(*candidate.controller, input)) {
    return {};
  }
  const OwnerReference& controller = *candidate.controller;
  const auto stored = std::ranges::find(write.oldOwners, controller.uid, &OwnerReference::uid);
  if (stored != write.oldOwners.end() && (!holds(write.owners, controller.uid) || stored->isController())) {
    return {};  // This very write releases the object.
  }
  return Breach{.problem = fmt::format("this {} is not controlled by {}", write.kind.kind, controller.describe()),
                .advice = "Kubernetes will not delete it with that owner. Add the reference",
                .repair = [&input, controller] { return planRepair(input.write, {{}, controller}, input.evidence); }};
}

std::optional<Breach> judge(const Supersedes& clause, const PolicyRule& rule, const ClauseInput& input) {
  const Write& write = input.write;
  const auto isSuperseded = [&](const OwnerReference& owner) { return owner.isController() && owner.is(clause.over); };
  const auto isThirdParty = [&](const OwnerReference& owner) {
    return owner.isController() && !owner.is(clause.over) && !owner.is(clause.controller.kind);
  };
  Owners superseded;
  std::ranges::copy_if(write.owners, std::back_inserter(superseded), isSuperseded);
  if (superseded.empty() || std::ranges::any_of(write.owners, isThirdParty)) {
    return {};
  }
  const Candidate candidate = findCandidate(clause.controller, input);
  if (!candidate.controller) {
    return {};
  }
  const Edit edit{superseded, candidate.controller};
  return Breach{.problem = fmt::format("{} supersedes {}", candidate.controller->describe(), describe(superseded)),
                .advice = "Kubernetes allows one controller, so it cannot take over. Replace the reference",
                .stored = introduced(rule, write, isSuperseded).empty(),
                .repair = [&input, edit] { return planRepair(input.write, edit, input.evidence); }};
}

template <typename OtherClause>
std::optional<Breach> judge(const OtherClause&, const PolicyRule&, const ClauseInput&) {
  return {};
}

}  // namespace

std::optional<Breach> findOwnerBreach(const PolicyRule& rule, const ClauseInput& input) {
  return std::visit([&](const auto& clause) { return judge(clause, rule, input); }, rule.clause);
}

bool concerns(const Clause& clause, const Owners& owners) {
  if (std::holds_alternative<Required>(clause)) {
    return controllerOf(owners) == nullptr;
  }
  const auto* const supersedes = std::get_if<Supersedes>(&clause);
  return std::ranges::any_of(owners, [&](const OwnerReference& owner) {
    return forbids(clause, owner) || changesModes(clause) || (supersedes != nullptr && owner.is(supersedes->over));
  });
}

bool namesHandover(const Clause& clause, const OwnerReference& from, const OwnerReference& to) {
  if (const auto* const handover = std::get_if<AllowHandover>(&clause)) {
    return from.is(handover->from) && to.is(handover->to);
  }
  if (const auto* const supersedes = std::get_if<Supersedes>(&clause)) {
    return from.is(supersedes->over) && to.is(supersedes->controller.kind);
  }
  if (const auto* const required = std::get_if<Required>(&clause)) {
    return to.is(required->controller.kind) && !from.is(required->controller.kind);
  }
  // Leaving a forbidden controller for a permitted one is what the policy asks for.
  return forbids(clause, from) && !forbids(clause, to);
}

}  // namespace ownerguard
