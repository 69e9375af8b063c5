#include <fmt/format.h>

#include <algorithm>

#include "policies/format/breach.h"
#include "policies/graph/deletion.h"

namespace ownerguard {

std::optional<Breach> findDeleteBreach(const PolicyRule& rule, const ClauseInput& input) {
  const Write& write = input.write;
  const auto* const guard = std::get_if<GuardDelete>(&rule.clause);
  if (guard == nullptr) {
    return {};
  }
  StoredObject target = readStoredObject(write.apiVersion(), write.kind.kind, write.oldObject);
  target.ns = write.ns;
  const Cascade cascade = write.requestedCascade().value_or(defaultCascade(target));
  // Orphaning spares the object's own dependents. It does not spare those of a CRD's custom resources.
  if (!guard->ownedBy && cascade == Cascade::orphan) {
    return {};
  }
  const bool isAboutContents = guard->ownedBy && write.kind == GroupKind{"", "Namespace"};
  ListQuery query{
      {guard->dependents.group, "", guard->dependents.kind}, isAboutContents ? write.name : write.ns, guard->selector};
  for (const auto& [key, pattern] : guard->labels) {
    const auto value = pattern.name(write.oldObject);
    if (!value || !isLabelValue(*value)) {
      return {};
    }
    query.selector.requirements.push_back({key, {*value}});
  }
  const auto isGuardedOwner = [&](const OwnerReference& owner) {
    return guard->ownedBy ? owner.is(*guard->ownedBy) : owner.uid == write.uid();
  };
  Deletion deletion(input.evidence, target, cascade, isGuardedOwner);
  const ObjectAnswer answer = input.evidence.findAny(query, [&](const StoredObject& dependent) {
    return !dependent.terminating && std::ranges::any_of(dependent.owners, isGuardedOwner) &&
           (isAboutContents || deletion.fateOf(deletion.add(dependent)) == Fate::deleted);
  });
  if (!answer.object) {
    return {};
  }
  // Whoever deletes a cluster-scoped object may have no right to know what a namespace holds.
  const std::string dependent = write.ns.empty() ? "a " + guard->dependents.kind : answer.object->self.describe();
  return Breach{fmt::format("{} names {} as owner", dependent,
                            guard->ownedBy ? "a " + guard->ownedBy->kind : "this " + write.kind.kind),
                "Kubernetes would delete it too. Remove that reference first"};
}

}  // namespace ownerguard
