#include "policies/graph/deletion.h"

#include <algorithm>

#include "base/text.h"

namespace ownerguard {
namespace {

std::optional<Cascade> cascadeByFinalizers(const StoredObject& object) {
  for (const std::string& finalizer : object.finalizers) {
    if (finalizer == "orphan" || finalizer == "foregroundDeletion") {
      return finalizer == "orphan" ? Cascade::orphan : Cascade::foreground;
    }
  }
  return {};
}

// A reference with the right UID under another name or kind leads the collector to no object.
std::string keyOf(const OwnerReference& self, const std::string& ns) {
  return join(std::vector{std::string(self.group()), lowerCase(self.kind), ns, self.name, self.uid}, "/");
}

}  // namespace

Cascade defaultCascade(const StoredObject& object) {
  const bool orphans = object.self.is({"batch", "Job"}) || object.self.is({"", "ReplicationController"});
  return cascadeByFinalizers(object).value_or(orphans ? Cascade::orphan : Cascade::background);
}

Deletion::Deletion(Evidence& evidence, const StoredObject& target, Cascade cascade, OwnerTest alsoGoes)
    : evidence_(evidence), alsoGoes_(std::move(alsoGoes)) {
  ids_.emplace(keyOf(target.self, target.ns), kTarget);
  nodes_.push_back({.isGoing = true, .cascade = cascade, .fate = Fate::deleted});
}

Deletion::Id Deletion::intern(const StoredObject& object, std::vector<Id>& unresolved) {
  const auto [entry, isNew] = ids_.try_emplace(keyOf(object.self, object.ns), nodes_.size());
  if (isNew) {
    // The collector always names a policy, so a kind's default plays no part below the target.
    nodes_.push_back({.references = object.terminating ? Owners() : object.owners,
                      .ns = object.ns,
                      .isGoing = object.terminating,
                      .cascade = cascadeByFinalizers(object).value_or(Cascade::background)});
    unresolved.push_back(entry->second);
  }
  return entry->second;
}

Deletion::Id Deletion::add(const StoredObject& object) {
  std::vector<Id> added;
  const Id id = intern(object, added);
  // Not a range loop: this appends as it goes.
  for (std::size_t index = 0; index != added.size(); ++index) {
    resolveOwners(added[index], added);
  }
  settle(std::move(added));
  return id;
}

void Deletion::resolveOwners(Id id, std::vector<Id>& unresolved) {
  Node& node = nodes_[id];
  Owners unseen;
  std::vector<std::size_t> positions;
  for (const OwnerReference& reference : node.references) {
    const auto problem = evidence_.kindProblem(reference, node.ns);
    const bool isResolvable = !problem || problem == OwnerState::unknown;
    auto known = ids_.find(keyOf(reference, node.ns));
    known = known == ids_.end() ? ids_.find(keyOf(reference, "")) : known;
    if (isResolvable && known != ids_.end()) {
      node.edges.push_back({OwnerState::live, known->second});
    } else if (isResolvable && alsoGoes_ && alsoGoes_(reference)) {
      node.edges.push_back({OwnerState::absent, {}});
    } else {
      unseen.push_back(reference);
      positions.push_back(node.edges.size());
      node.edges.emplace_back();
    }
  }
  const std::vector<ResolvedOwner> resolved = evidence_.resolve(unseen, node.ns, Freshness::fresh);
  for (std::size_t index = 0; index < resolved.size(); ++index) {
    const auto& [state, object] = resolved[index];
    node.edges[positions[index]] = {state, object ? std::optional(intern(*object, unresolved)) : std::nullopt};
  }
  for (const Edge& edge : node.edges) {
    if (edge.owner) {
      nodes_[*edge.owner].affected.push_back(id);
    }
  }
}

void Deletion::contain(Id container, Id content) {
  nodes_[content].containers.push_back(container);
  nodes_[container].affected.push_back(content);
  settle({content});
}

Fate Deletion::fateByOwners(const Node& node, std::optional<std::size_t>& cause) const {
  Fate atMost = Fate::deleted;
  Fate loss = Fate::survives;  // An owner that orphans takes its reference along, and so is no loss.
  for (std::size_t index = 0; index < node.edges.size(); ++index) {
    const auto& [state, owner] = node.edges[index];
    const Fate ifUnseen = state == OwnerState::unknown ? Fate::unknown : Fate::survives;
    const Fate fate = owner ? nodes_[*owner].fate : isDead(state) ? Fate::deleted : ifUnseen;
    if (fate < atMost) {
      atMost = fate;
      cause = index;
    }
    if (!owner || nodes_[*owner].cascade != Cascade::orphan) {
      loss = Fate::deleted;
    }
  }
  return std::min(atMost, loss);
}

// Fates only ever get worse, and a cascade only ever turns to the foreground, so this ends.
void Deletion::settle(std::vector<Id> pending) {
  while (!pending.empty()) {
    Node& node = nodes_[pending.back()];
    pending.pop_back();
    std::optional<std::size_t> cause;
    const Fate byOwners = node.isGoing ? Fate::deleted : fateByOwners(node, cause);
    Fate fate = byOwners;
    for (const Id container : node.containers) {
      fate = std::max(fate, nodes_[container].fate);
    }
    // Under an owner that waits for it, an object is deleted in the foreground, whatever finalizer it has.
    const bool isAwaited = byOwners != Fate::survives && std::ranges::any_of(node.edges, [&](const Edge& edge) {
                             return edge.owner && nodes_[*edge.owner].cascade == Cascade::foreground;
                           });
    if (fate > node.fate || (isAwaited && node.cascade != Cascade::foreground)) {
      node.fate = std::max(node.fate, fate);
      node.cascade = isAwaited ? Cascade::foreground : node.cascade;
      pending.insert(pending.end(), node.affected.begin(), node.affected.end());
    }
  }
}

Deletion::Outlook Deletion::outlookOf(Id id) const {
  const Node& node = nodes_[id];
  std::optional<std::size_t> cause;
  if (node.isGoing) {
    return {node.fate, id == kTarget ? "" : "already being deleted"};
  }
  if (fateByOwners(node, cause) != node.fate || (node.edges.empty() && !node.containers.empty())) {
    return {node.fate, "contained"};
  }
  if (!cause || (node.fate == Fate::survives && node.edges[*cause].owner &&
                 nodes_[*node.edges[*cause].owner].fate != Fate::survives)) {
    return {node.fate, node.fate == Fate::deleted ? "" : "orphaned"};
  }
  const auto& [state, owner] = node.edges[*cause];
  const std::string name = node.references[*cause].describe();
  if (node.fate == Fate::unknown) {
    return {node.fate,
            owner ? "it goes if " + name + " does" : "it goes unless " + name + " exists, which could not be checked"};
  }
  return {node.fate, (owner ? "also owned by " : "Kubernetes cannot resolve its reference to ") + name};
}

}  // namespace ownerguard
