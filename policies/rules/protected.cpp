// No write destroys an object that a label protects: not its own DELETE, nor that of an owner at any depth, a Namespace
// or a CRD, nor a scale-down or a change to its volume. Kubernetes follows every reference without asking.
//
// Only `false` ends the protection, so the repair puts back a label that a write drops. Operators reset labels, and a
// rollback returns to a manifest that never had it.

#include <fmt/format.h>

#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

ListQuery labelled(const GroupKind& kind, std::string ns = "", Freshness freshness = Freshness::cached) {
  return {{kind.group, "", kind.kind}, std::move(ns), Selector::having(kProtectLabel), freshness};
}

// Listing every claim of the cluster is only worth it where one can be protected without a label of its own.
bool mayProtectUnlabelledClaims(Evidence& evidence) {
  ListQuery namespaces = labelled(kNamespaceKind);
  namespaces.selector.requirements.push_back({kProtectLabel, {"false", "true"}, true});
  bool found = false;
  const auto stopAtTheFirst = [&](std::size_t, const StoredObject&, Value) {
    found = true;
    return false;
  };
  return !evidence.list({namespaces, labelled(kVolumeKind)}, stopAtTheFirst) || found;
}

TakenList takenOfTheUsualKinds(DeletionSearch& search, Evidence& evidence) {
  TakenList taken;
  const auto add = [&](const TakenList& more) { taken.insert(taken.end(), more.begin(), more.end()); };
  if (!search.isNamespaced()) {
    add(search.among({labelled(kClaimKind), labelled(kVolumeKind), labelled(kSecretKind)}));
    add(search.namespaces());
    add(search.definitions());
  }
  if (search.isNamespaced() || mayProtectUnlabelledClaims(evidence)) {
    add(withVolumes(search.claims(DeletionSearch::Summary::complete), search));
  }
  add(search.among({labelled(kSecretKind)}));
  return taken;
}

TakenList contents(DeletionSearch& search) {
  std::vector<ListQuery> queries;
  for (const Taken* const ns : search.namespaces()) {
    queries.push_back(labelled({"*", "*"}, ns->object.self.name));
  }
  // The backstop is not asked about a CRD's instances, so no label may be missed.
  for (const Taken* const definition : search.definitions()) {
    queries.push_back(labelled(kindDefinedBy(definition->content), "", Freshness::fresh));
  }
  return search.among(std::move(queries));
}

std::optional<Fault> checkProtected(const RuleInput& input) {
  DeletionSearch& search = *input.search;
  const auto lossAmong = [&](const TakenList& taken) {
    return findLoss(taken, search, [&](const Taken& one) {
      return !input.isExempt(one.object) && isProtectedByLabel(one.object, one.content, input.evidence);
    });
  };
  auto loss = search.isDelete() ? lossAmong({&search.target()}) : std::nullopt;
  loss = loss ? loss : lossAmong(withVolumes(search.givenUp(), search));
  if (!loss && !search.isDelete()) {
    loss = lossAmong(search.among({labelled(kVolumeKind)}));
  } else if (!loss) {
    loss = lossAmong(takenOfTheUsualKinds(search, input.evidence));
    loss = loss || search.isNamespaced() ? loss : lossAmong(contents(search));
  }
  return loss ? std::optional(Fault{loss->problem, loss->fix}) : std::nullopt;
}

std::optional<Mending> putLabelBack(const Write& write, Evidence&) {
  if (!hasOwnProtection(storedObjectOf(write, write.oldObject), write.oldObject)) {
    return {};
  }
  return Mending{
      .problem = fmt::format("this write drops the label {}, and only the value false ends protection", kProtectLabel),
      .repair = {Repair::Outcome::possible, "put the label back", write.owners,
                 protectLabelOf(write.oldObject).string()},
      .isNotice = true};
}

}  // namespace

std::vector<ListQuery> firstListsOfProtection() { return {labelled(kSecretKind)}; }

const Rule kProtected{.name = "protected",
                      .description = "No write destroys an object that has the label ownerguard.dev/protect.",
                      .defaultMode = Mode::deny,
                      .trigger = Trigger::deletion,
                      .check = checkProtected,
                      .reservesName = false,
                      .repair = RuleRepair{Trigger::protectLabelDropped, putLabelBack}};

}  // namespace ownerguard
