#include "policies/graph/ties.h"

#include <algorithm>
#include <span>

namespace ownerguard {

namespace {

bool holdFor(const Belonging::Tests& tests, Value owner) {
  return tests && std::ranges::all_of(*tests, [&](const Predicate& test) { return test.holds({owner}); });
}

}  // namespace

bool Belonging::deletesWith(Value ownerContent) const { return holdFor(deletedWith, ownerContent); }

bool Belonging::keepsWith(Value ownerContent) const { return holdFor(keptWith, ownerContent); }

bool Belonging::readsOwner() const {
  return (deletedWith && !deletedWith->empty()) || (keptWith && !keptWith->empty()) || !namedAs.empty();
}

bool Ties::concerns(const GroupKind& kind, Value content) const {
  return std::ranges::any_of(rules_, [&](const Entry& rule) {
    return rule.belonging->name && rule.match->hasKind(kind) && rule.match->selector.selects(content);
  });
}

bool Ties::mayBeNamed(const GroupKind& kind) const {
  return std::ranges::any_of(rules_,
                             [&](const Entry& rule) { return !rule.belonging->name && rule.match->hasKind(kind); });
}

bool Ties::readsWhole(const GroupKind& kind) const {
  return std::ranges::any_of(rules_, [&](const Entry& rule) {
    return (rule.match->hasKind(kind) && !rule.match->readsOnlyMetadata()) ||
           (rule.belonging->owner == kind && rule.belonging->readsOwner());
  });
}

bool Ties::isDeleter(const GroupKind& kind) const {
  return std::ranges::any_of(
      rules_, [&](const Entry& rule) { return rule.belonging->owner == kind && rule.belonging->deletedWith; });
}

std::vector<Tie> Ties::of(const StoredObject& object, Value content, Evidence& evidence) const {
  std::vector<Tie> ties = declaredBy(object, content, evidence);
  addNaming(object, evidence, ties);
  return ties;
}

std::vector<Tie> Ties::declaredBy(const StoredObject& object, Value content, Evidence& evidence) const {
  std::vector<Tie> ties;
  const Write stored{.kind = object.self.groupKind(), .ns = object.ns};
  for (const auto& [match, belonging] : rules_) {
    const std::optional<Template>& pattern = belonging->name;
    const auto name = pattern && match->mayMatch(stored, content) ? pattern->name(content) : std::nullopt;
    if (name && (belonging->owner != stored.kind || *name != object.self.name) &&
        match->matches(stored, content, evidence)) {
      ties.push_back({belonging, *name});
    }
  }
  return ties;
}

bool Ties::addNaming(const StoredObject& object, Evidence& evidence, std::vector<Tie>& ties) const {
  bool isComplete = true;
  const GroupKind kind = object.self.groupKind();
  for (const auto& [match, belonging] : rules_) {
    if (belonging->name || !match->hasKind(kind) || object.ns.empty()) {
      continue;
    }
    const std::vector<StoredObject>* const owners = evidence.allOf(belonging->owner, object.ns);
    isComplete = isComplete && owners != nullptr;
    for (const StoredObject& owner : owners != nullptr ? std::span(*owners) : std::span<const StoredObject>()) {
      const auto isItsName = [&](const Template& name) { return name.name(owner.content.root()) == object.self.name; };
      if (std::ranges::any_of(belonging->namedAs, isItsName)) {
        ties.push_back({belonging, owner.self.name});
      }
    }
  }
  return isComplete;
}

void Ties::attach(StoredObject& object, Value metadata, Evidence& evidence) const {
  const GroupKind kind = object.self.groupKind();
  const auto needsMore = [&](const Entry& rule) {
    // A Namespace's labels take a lookup, and this may run in the middle of a list.
    return (!rule.match->namespaceSelector.requirements.empty() || !rule.match->readsOnlyMetadata()) &&
           rule.match->hasKind(kind) && rule.match->selector.selects(metadata);
  };
  if (std::ranges::none_of(rules_, needsMore)) {
    object.ties = declaredBy(object, metadata, evidence);
  }
}

std::optional<std::vector<Tie>> Ties::deadly(const StoredObject& object, Evidence& evidence) const {
  const GroupKind kind = object.self.groupKind();
  const auto deletesKind = [&](const Entry& rule) {
    return rule.belonging->name && rule.belonging->bearsOnDeletion() && rule.match->hasKind(kind);
  };
  const auto labelled = [&] { return Document::parse(R"({"metadata":{"labels":)" + object.labels + "}}"); };
  std::vector<Tie> ties = object.ties.value_or(std::vector<Tie>());
  if (!object.ties && std::ranges::any_of(rules_, deletesKind) &&
      (object.labels.empty() || concerns(kind, labelled().root()))) {
    const ObjectAnswer whole = evidence.findNamed(kind, object.ns, object.self.name, true);
    if (whole.presence == Presence::unknown) {
      return {};
    }
    ties = declaredBy(object, whole.object ? whole.object->content.root() : Value(), evidence);
  }
  if (!addNaming(object, evidence, ties) && ties.empty()) {
    return {};
  }
  std::erase_if(ties, [](const Tie& tie) { return !tie.rule->bearsOnDeletion(); });
  return ties;
}

ObjectAnswer findOwner(const Tie& tie, const std::string& ns, Evidence& evidence) {
  return evidence.findNamed(tie.rule->owner, ns, tie.name, tie.rule->readsOwner());
}

}  // namespace ownerguard
