// No DELETE destroys an object that a label protects: not its own, nor that of an owner at any depth, a Namespace or a
// CRD. Kubernetes follows every reference without asking.

#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

ListQuery labelled(const GroupKind& kind, std::string ns = "", Freshness freshness = Freshness::cached) {
  return {{kind.group, "", kind.kind}, std::move(ns), Selector::having(kProtectLabel), freshness};
}

// Listing every claim of the cluster is only worth it where one can be protected without a label of its own.
bool mayProtectUnlabelledClaims(Evidence& evidence) {
  ListQuery namespaces = labelled(kNamespaceKind);
  namespaces.selector = Selector::having(kProtectLabel, {"volumes"});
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
    queries.push_back(labelled(kindDefinedBy(definition->content().root()), "", Freshness::fresh));
  }
  return search.among(std::move(queries));
}

std::optional<Fault> checkProtected(const RuleInput& input) {
  DeletionSearch& search = *input.search;
  const auto lossAmong = [&](const TakenList& taken) {
    return findLoss(taken, search, [&](const Taken& one, Value content) {
      return !input.isExempt(one.object) && isProtectedByLabel(one.object, content, input.evidence);
    });
  };
  auto loss = lossAmong({&search.target()});
  loss = loss ? loss : lossAmong(takenOfTheUsualKinds(search, input.evidence));
  loss = loss || search.isNamespaced() ? loss : lossAmong(contents(search));
  return loss ? std::optional(Fault{loss->problem + ". " + loss->advice}) : std::nullopt;
}

}  // namespace

std::vector<ListQuery> firstListsOfProtection() { return {labelled(kSecretKind)}; }

const Rule kProtected{.name = "protected",
                      .description = "No DELETE destroys an object that has the label ownerguard.dev/protect.",
                      .defaultMode = Mode::deny,
                      .trigger = Trigger::deletion,
                      .check = checkProtected,
                      .reservesName = false};

}  // namespace ownerguard
