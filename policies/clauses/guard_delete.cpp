// An object is not deleted while that would take a dependent of some kind with it.

#include <fmt/format.h>

#include "policies/clauses/shared.h"
#include "policies/graph/deletion.h"

namespace ownerguard {

class GuardDelete : public Clause {
 public:
  explicit GuardDelete(const ClauseSource& source)
      : dependents_(readGroupKind(source.field, {"labels", "selector", "ownedBy"})),
        selector_(readSelector(source.field["selector"])) {
    for (const auto& [key, value] : source.field["labels"].entries()) {
      labels_.emplace_back(checkedLabelKey(key, value), source.match.readTemplate(value));
    }
    if (const Field owner = source.field["ownedBy"]; owner.isSet()) {
      ownedBy_ = readGroupKind(owner);
    }
    need_.on = Need::Write::deletion;
  }

  void inspect(const PolicyRule& rule, const Warn& warn) const override {
    for (const GroupKind& container : {kNamespaceKind, kDefinitionKind}) {
      if (!ownedBy_ && std::ranges::count(rule.match.kinds, container, &Match::Kind::name) > 0) {
        warn(rule.source["guardDelete"], fmt::format("guards only what names the {} itself as owner, and not its "
                                                     "contents; say with ownedBy whose dependents to guard",
                                                     container.kind));
      }
    }
    if (!selector_.canSelect()) {
      warn(rule.source["guardDelete"]["selector"], "no labels can meet all of it");
    }
  }

  std::optional<Breach> judge(const PolicyRule&, const ClauseInput& input) const override {
    const Write& write = input.write;
    const StoredObject target = storedObjectOf(write, write.oldObject);
    const Cascade cascade = cascadeOf(target, write.requestedCascade());
    // Orphaning spares the object's own dependents. It does not spare those of a CRD's custom resources.
    if (!ownedBy_ && cascade == Cascade::orphan) {
      return {};
    }
    const bool isAboutContents = ownedBy_ && write.kind == kNamespaceKind;
    ListQuery query{{dependents_.group, "", dependents_.kind}, isAboutContents ? write.name : write.ns, selector_};
    for (const auto& [key, pattern] : labels_) {
      const auto value = pattern.name(write.oldObject);
      if (!value || !isLabelValue(*value)) {
        return {};
      }
      query.selector.requirements.push_back({key, {*value}});
    }

    const auto isGuardedOwner = [&](const OwnerReference& owner) {
      return ownedBy_ ? owner.is(*ownedBy_) : owner.uid == write.uid();
    };
    Deletion deletion(input.evidence, target, {.cascade = cascade, .alsoGoes = isGuardedOwner});
    const ObjectAnswer answer = input.evidence.findAny(query, [&](const StoredObject& dependent) {
      return !dependent.terminating && std::ranges::any_of(dependent.owners, isGuardedOwner) &&
             (isAboutContents || deletion.fateOf(deletion.add(dependent)) == Fate::deleted);
    });
    if (!answer.object) {
      return {};
    }
    // Whoever deletes a cluster-scoped object may have no right to know what a namespace holds.
    const std::string dependent = write.ns.empty() ? "a " + dependents_.kind : answer.object->self.describe();
    return Breach{
        fmt::format("{} names {} as owner", dependent, ownedBy_ ? "a " + ownedBy_->kind : "this " + write.kind.kind),
        "Kubernetes would delete it too", "Remove that reference first"};
  }

 private:
  GroupKind dependents_;
  Selector selector_;
  std::vector<std::pair<std::string, Template>> labels_;
  std::optional<GroupKind> ownedBy_;  // In place of the object that is being deleted.
};

template std::shared_ptr<const Clause> readClause<GuardDelete>(const ClauseSource&);

}  // namespace ownerguard
