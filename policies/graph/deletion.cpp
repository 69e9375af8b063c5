#include "policies/graph/deletion.h"

#include <algorithm>
#include <set>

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

Cascade cascadeOf(const StoredObject& object, std::optional<Cascade> requested) {
  return requested && !object.self.is(kDefinitionKind) ? *requested : defaultCascade(object);
}

std::string definitionOf(const OwnerReference& self, Evidence& evidence) {
  const std::string plural = matchesAny(builtInGroups(), self.group()) ? "" : evidence.kind(kindOf(self)).plural;
  return plural.empty() ? "" : plural + '.' + std::string(self.group());
}

Deletion::Deletion(Evidence& evidence, const StoredObject& target, Options options)
    : evidence_(evidence), options_(std::move(options)) {
  ids_.emplace(keyOf(target.self, target.ns), kTarget);
  nodes_.push_back(
      {.self = target.self, .ns = target.ns, .isGoing = true, .cascade = options_.cascade, .fate = Fate::deleted});
  findContainers(kTarget);
}

void Deletion::findContainers(Id id) {
  // Nothing that is in a namespace can take a Namespace or a CRD with it.
  if (!nodes_[kTarget].ns.empty()) {
    return;
  }
  const Node& node = nodes_[id];
  if (node.self.is(kNamespaceKind) || node.self.is(kDefinitionKind)) {
    Container& own = (node.self.is(kNamespaceKind) ? namespaces_ : definitions_)[node.self.name];
    // A cached list may still hold an earlier object of the target's name.
    own.id = own.id == kTarget ? kTarget : id;
    std::ranges::for_each(own.contents, [&](Id content) { tieTo(id, content, Via::containment); });
  }
  for (const auto& [containers, name] :
       {std::pair{&namespaces_, node.ns}, {&definitions_, definitionOf(node.self, evidence_)}}) {
    if (!name.empty() && id != kTarget) {
      Container& container = (*containers)[name];
      container.contents.push_back(id);
      if (container.id) {
        tieTo(*container.id, id, Via::containment);
      }
    }
  }
}

Deletion::Id Deletion::intern(const StoredObject& object, std::vector<Id>& unresolved) {
  const auto [entry, isNew] = ids_.try_emplace(keyOf(object.self, object.ns), nodes_.size());
  if (isNew) {
    // The collector always names a policy, so a kind's default plays no part below the target.
    nodes_.push_back({.self = object.self,
                      .references = object.terminating ? Owners() : object.owners,
                      .ns = object.ns,
                      .isGoing = object.terminating,
                      .cascade = cascadeByFinalizers(object).value_or(Cascade::background)});
    if (options_.ties != nullptr && !object.terminating) {
      const auto ties = options_.ties->deadly(object, evidence_);
      nodes_.back().ties = ties.value_or(std::vector<Tie>());
      nodes_.back().mayHaveOtherTaker = !ties;
    }
    unresolved.push_back(entry->second);
    findContainers(entry->second);
  }
  return entry->second;
}

std::vector<Deletion::Id> Deletion::addAll(const std::vector<const StoredObject*>& objects) {
  std::vector<Id> ids;
  std::vector<Id> added;
  std::ranges::transform(objects, std::back_inserter(ids),
                         [&](const StoredObject* object) { return intern(*object, added); });
  for (std::size_t next = 0; next != added.size();) {
    const std::size_t levelEnd = added.size();
    std::vector<std::pair<OwnerReference, std::string>> unseen;
    std::vector<ObjectQuery> named;
    for (std::size_t index = next; index < levelEnd; ++index) {
      const Node& node = nodes_[added[index]];
      for (const Tie& tie : node.ties) {
        named.insert(named.end(), isTiedToTarget(tie, node.ns) ? 0 : 1, queryFor(tie, node.ns));
      }
      for (const OwnerReference& reference : node.references) {
        if (!knownOwner(reference, node.ns) && !(options_.alsoGoes && options_.alsoGoes(reference))) {
          unseen.emplace_back(reference, node.ns);
        }
      }
    }
    evidence_.prefetch(unseen, options_.freshness);
    evidence_.find(named);
    for (; next < levelEnd; ++next) {
      resolveOwners(added[next], added);
      resolveTies(added[next], added);
    }
  }
  settle(std::move(added));
  return ids;
}

std::optional<Deletion::Id> Deletion::knownOwner(const OwnerReference& reference, const std::string& ns) const {
  auto known = ids_.find(keyOf(reference, ns));
  known = known == ids_.end() ? ids_.find(keyOf(reference, "")) : known;
  return known == ids_.end() ? std::nullopt : std::optional(known->second);
}

void Deletion::resolveOwners(Id id, std::vector<Id>& unresolved) {
  Node& node = nodes_[id];
  Owners unseen;
  std::vector<std::size_t> positions;
  for (const OwnerReference& reference : node.references) {
    const auto problem = evidence_.kindProblem(reference, node.ns);
    const bool isResolvable = !problem || problem == OwnerState::unknown;
    if (const auto known = knownOwner(reference, node.ns); isResolvable && known) {
      node.edges.push_back({OwnerState::live, known});
    } else if (isResolvable && options_.alsoGoes && options_.alsoGoes(reference)) {
      node.edges.push_back({OwnerState::absent, {}});
    } else {
      unseen.push_back(reference);
      positions.push_back(node.edges.size());
      node.edges.emplace_back();
    }
  }
  const std::vector<ResolvedOwner> resolved = evidence_.resolve(unseen, node.ns, options_.freshness);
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

bool Deletion::isTiedToTarget(const Tie& tie, const std::string& ns) const {
  const Node& target = nodes_[kTarget];
  return options_.targetContent.isSet() && target.self.is(tie.rule->owner) && target.self.name == tie.name &&
         (target.ns.empty() || target.ns == ns);
}

ObjectQuery Deletion::queryFor(const Tie& tie, const std::string& ns) const {
  const GroupKind& owner = tie.rule->owner;
  const bool isTested = options_.freshness == Freshness::fresh && tie.rule->readsOwner();
  return {{owner.group, "", owner.kind}, ns, tie.name, "", options_.freshness, isTested};
}

void Deletion::resolveTies(Id id, std::vector<Id>& unresolved) {
  Node& node = nodes_[id];
  for (const Tie& tie : node.ties) {
    if (isTiedToTarget(tie, node.ns)) {
      follow(*tie.rule, kTarget, options_.targetContent, id);
      continue;
    }
    const ObjectQuery query = queryFor(tie, node.ns);
    const ObjectAnswer answer = evidence_.find({query}).front();
    node.mayHaveOtherTaker = node.mayHaveOtherTaker || answer.presence == Presence::unknown;
    // An object in no namespace cannot name one that is in a namespace.
    if (answer.object && (answer.object->ns.empty() || answer.object->ns == node.ns)) {
      const bool isUntested = tie.rule->readsOwner() && !query.whole;
      follow(*tie.rule, intern(*answer.object, unresolved),
             isUntested ? std::nullopt : std::optional(answer.object->content.root()), id);
    }
  }
}

// With no content to test, it assumes the worst.
void Deletion::follow(const Belonging& rule, Id owner, std::optional<Value> ownerContent, Id id) {
  Node& node = nodes_[id];
  if (ownerContent ? rule.deletesWith(*ownerContent) : rule.deletedWith.has_value()) {
    if (rule.exceptWithCrd && takesDefinitionOf(nodes_[owner].self)) {
      node.isSpared = true;
    } else {
      tieTo(owner, id, Via::itsOperator);
    }
  } else if (ownerContent && rule.keepsWith(*ownerContent)) {
    node.isSpared = true;
    std::ranges::for_each(node.edges, [&](Edge& edge) { edge.isLetGo = edge.isLetGo || edge.owner == owner; });
  }
}

bool Deletion::takesDefinitionOf(const OwnerReference& self) {
  const Node& target = nodes_[kTarget];
  const std::string name = target.ns.empty() && !target.self.is(kNamespaceKind) ? definitionOf(self, evidence_) : "";
  if (name.empty() || (target.self.is(kDefinitionKind) && target.self.name == name)) {
    return !name.empty();
  }
  // Apart, as here a fate may only get worse.
  const auto definition = evidence_.findNamed(kDefinitionKind, "", name).object;
  Deletion above(evidence_, {.self = target.self}, {.cascade = options_.cascade, .freshness = options_.freshness});
  return definition && above.fateOf(above.add(*definition)) == Fate::deleted;
}

void Deletion::tieTo(Id taker, Id id, Via via) {
  nodes_[id].takers.emplace_back(taker, via);
  nodes_[taker].affected.push_back(id);
  if (via == Via::containment) {
    settle({id});
  }
}

Fate Deletion::fateByOwners(const Node& node, std::optional<std::size_t>& cause) const {
  Fate atMost = Fate::deleted;
  Fate loss = Fate::survives;  // An owner that orphans takes its reference along, and so is no loss.
  for (std::size_t index = 0; index < node.edges.size(); ++index) {
    const auto& [state, owner, isLetGo] = node.edges[index];
    const Fate ifUnseen = state == OwnerState::unknown ? Fate::unknown : Fate::survives;
    const Fate fate = owner ? nodes_[*owner].fate : isDead(state) ? Fate::deleted : ifUnseen;
    if (fate < atMost) {
      atMost = fate;
      cause = index;
    }
    if (!owner || nodes_[*owner].cascade == Cascade::foreground ||
        (nodes_[*owner].cascade == Cascade::background && !isLetGo)) {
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
    Fate fate = std::max(byOwners, node.mayHaveOtherTaker ? Fate::unknown : Fate::survives);
    for (const auto& [taker, via] : node.takers) {
      fate = std::max(fate, nodes_[taker].fate);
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
  if (fateByOwners(node, cause) != node.fate || (node.edges.empty() && !node.takers.empty())) {
    const auto taker =
        std::ranges::find_if(node.takers, [&](const auto& one) { return nodes_[one.first].fate == node.fate; });
    return {node.fate, taker == node.takers.end()          ? "what it belongs to could not be checked"
                       : taker->second == Via::containment ? "contained"
                                                           : "deleted by its operator"};
  }
  const std::optional<Id> owner = cause ? node.edges[*cause].owner : std::nullopt;
  if (!cause || (node.fate == Fate::survives && owner && nodes_[*owner].fate != Fate::survives)) {
    return {node.fate, node.fate == Fate::deleted ? "" : node.isSpared ? "kept by its operator" : "orphaned"};
  }
  const std::string name = node.references[*cause].describe();
  if (node.fate == Fate::unknown) {
    return {node.fate,
            owner ? "it goes if " + name + " does" : "it goes unless " + name + " exists, which could not be checked"};
  }
  return {node.fate, (owner ? "also owned by " : "Kubernetes cannot resolve its reference to ") + name};
}

std::vector<Deletion::Link> Deletion::chainTo(Id id, Fate least) const {
  // Upwards, as an object has few ancestors and the target may have many dependents.
  std::map<Id, std::pair<Id, Via>> below{{id, {id, Via::reference}}};
  for (std::deque<Id> pending{id}; !pending.empty() && !below.contains(kTarget); pending.pop_front()) {
    const Id current = pending.front();
    const auto climb = [&](Id above, Via via) {
      if (nodes_[current].fate >= least && below.try_emplace(above, current, via).second) {
        pending.push_back(above);
      }
    };
    for (const auto& [taker, via] : nodes_[current].takers) {
      climb(taker, via);
    }
    for (const Edge& edge : nodes_[current].edges) {
      if (edge.owner) {
        climb(*edge.owner, Via::reference);
      }
    }
  }
  if (!below.contains(kTarget)) {
    return {};
  }
  std::vector<Link> chain{{nodes_[kTarget].self, nodes_[kTarget].ns, Via::reference}};
  for (Id current = kTarget; current != id; current = below.at(current).first) {
    const auto [next, via] = below.at(current);
    chain.push_back({nodes_[next].self, nodes_[next].ns, via});
  }
  return chain;
}

std::vector<std::pair<OwnerReference, std::string>> Deletion::referencesAbove(std::vector<Id> ids) const {
  std::vector<std::pair<OwnerReference, std::string>> references;
  for (std::set<Id> seen; !ids.empty();) {
    const Id id = ids.back();
    ids.pop_back();
    const Node& node = nodes_[id];
    for (std::size_t index = 0; index < node.edges.size() && !seen.contains(id); ++index) {
      if (const auto owner = node.edges[index].owner; owner != kTarget) {
        references.emplace_back(node.references[index], node.ns);
        ids.push_back(owner.value_or(kTarget));
      }
    }
    seen.insert(id);
  }
  return references;
}

void Deletion::summarise(AncestorSummary& summary) const {
  for (const Node& node : nodes_) {
    std::ranges::for_each(node.references, [&](const OwnerReference& owner) { summary.add(owner.uid); });
    for (const auto& [taker, via] : node.takers) {
      if (via == Via::itsOperator) {
        summary.add(nodes_[taker].self.uid);
      }
    }
  }
  for (const auto& [name, definition] : definitions_) {
    if (!definition.contents.empty()) {
      summary.add(name);
    }
  }
}

}  // namespace ownerguard
