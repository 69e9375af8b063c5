#include "policies/graph/ties.h"

#include <algorithm>

namespace ownerguard {

bool Belonging::deletesWith(Value ownerContent) const {
  return deletedWith &&
         std::ranges::all_of(*deletedWith, [&](const Predicate& test) { return test.holds({ownerContent}); });
}

bool Ties::concerns(const GroupKind& kind, Value content) const {
  return std::ranges::any_of(
      rules_, [&](const Entry& rule) { return rule.match->hasKind(kind) && rule.match->selector.selects(content); });
}

bool Ties::readsWhole(const GroupKind& kind) const {
  return std::ranges::any_of(rules_, [&](const Entry& rule) {
    const auto& tests = rule.belonging->deletedWith;
    return (rule.match->hasKind(kind) && !rule.match->readsOnlyMetadata()) ||
           (rule.belonging->owner == kind && tests && !tests->empty());
  });
}

bool Ties::isDeleter(const GroupKind& kind) const {
  return std::ranges::any_of(
      rules_, [&](const Entry& rule) { return rule.belonging->owner == kind && rule.belonging->deletedWith; });
}

std::vector<Tie> Ties::of(const StoredObject& object, Value content, Evidence& evidence) const {
  std::vector<Tie> ties;
  const Write stored{.kind = object.self.groupKind(), .ns = object.ns};
  const Value labels = content["metadata"]["labels"];
  for (const auto& [match, belonging] : rules_) {
    const std::string_view name = labels[belonging->label].text();
    const bool isItself = belonging->owner == stored.kind && name == object.self.name;
    if (!name.empty() && !isItself && match->matches(stored, content, evidence)) {
      ties.push_back({belonging, std::string(name)});
    }
  }
  return ties;
}

void Ties::attach(StoredObject& object, Value metadata, Evidence& evidence) const {
  const GroupKind kind = object.self.groupKind();
  const auto needsMore = [&](const Entry& rule) {
    // A Namespace's labels take a lookup, and this may run in the middle of a list.
    return (!rule.match->namespaceSelector.requirements.empty() || !rule.match->readsOnlyMetadata()) &&
           rule.match->hasKind(kind) && rule.match->selector.selects(metadata);
  };
  if (std::ranges::none_of(rules_, needsMore)) {
    object.ties = of(object, metadata, evidence);
  }
}

std::optional<std::vector<Tie>> Ties::deadly(const StoredObject& object, Evidence& evidence) const {
  const GroupKind kind = object.self.groupKind();
  const auto deletesKind = [&](const Entry& rule) { return rule.belonging->deletedWith && rule.match->hasKind(kind); };
  const auto labelled = [&] { return Document::parse(R"({"metadata":{"labels":)" + object.labels + "}}"); };
  std::vector<Tie> ties = object.ties.value_or(std::vector<Tie>());
  if (!object.ties && std::ranges::any_of(rules_, deletesKind) &&
      (object.labels.empty() || concerns(kind, labelled().root()))) {
    const ObjectAnswer whole = evidence.findNamed(kind, object.ns, object.self.name, true);
    if (whole.presence == Presence::unknown) {
      return {};
    }
    ties = of(object, whole.object ? whole.object->content.root() : Value(), evidence);
  }
  std::erase_if(ties, [](const Tie& tie) { return !tie.rule->deletedWith; });
  return ties;
}

ObjectAnswer findOwner(const Tie& tie, const std::string& ns, Evidence& evidence) {
  const auto& tests = tie.rule->deletedWith;
  return evidence.findNamed(tie.rule->owner, ns, tie.name, tests && !tests->empty());
}

}  // namespace ownerguard
