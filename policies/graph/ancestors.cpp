#include "policies/graph/ancestors.h"

#include <algorithm>
#include <list>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "policies/graph/deletion.h"
#include "policies/graph/indirect_deletion.h"
#include "policies/model/volumes.h"

namespace ownerguard {
namespace {

constexpr int kMaxDepth = 8;
constexpr std::size_t kMaxAncestors = 64;

struct Ancestor {
  OwnerReference reference;
  std::size_t origin;  // Which of the first owners leads to it.
};

// The references of one level of the walk, by the namespace of the object that holds them.
using Level = std::map<std::string, std::vector<Ancestor>>;

}  // namespace

AncestorSearch findAbove(const Owners& owners, const std::string& ns, std::string_view uid, Freshness freshness,
                         Evidence& evidence) {
  std::set<std::string> seen{std::string(uid)};
  Level level;
  for (std::size_t index = 0; index < owners.size(); ++index) {
    if (seen.insert(owners[index].uid).second) {
      level[ns].push_back({owners[index], index});
    }
  }
  const std::size_t limit = seen.size() + kMaxAncestors;
  bool isComplete = true;
  for (int depth = 0; depth < kMaxDepth; ++depth) {
    for (const auto& [home, ancestors] : std::exchange(level, {})) {
      Owners references;
      std::ranges::transform(ancestors, std::back_inserter(references), &Ancestor::reference);
      const auto resolved = evidence.resolve(references, home, freshness);
      for (std::size_t index = 0; index < resolved.size(); ++index) {
        isComplete = isComplete && resolved[index].state != OwnerState::unknown;
        if (!resolved[index].object) {
          continue;
        }
        for (const OwnerReference& owner : resolved[index].object->owners) {
          if (owner.uid == uid) {
            return {ancestors[index].origin};
          }
          if (seen.size() == limit) {
            isComplete = false;
          } else if (seen.insert(owner.uid).second) {
            level[resolved[index].object->ns].push_back({owner, ancestors[index].origin});
          }
        }
      }
    }
  }
  return {.isComplete = isComplete && level.empty()};
}

AncestorSearch findCycleThrough(const StoredObject& owner, const Write& write, Evidence& evidence) {
  if (!write.mayHaveDependents()) {
    return {};
  }
  if (owner.self.uid == write.uid() || holds(owner.owners, write.uid())) {
    return {0};
  }
  return findAbove(owner.owners, owner.ns, write.uid(), Freshness::fresh, evidence);
}

std::vector<StoredObject> findAllAbove(const StoredObject& object, Value content, const Ties& ties,
                                       Evidence& evidence) {
  std::list<StoredObject> found{object};  // It grows while it is walked.
  std::set<std::tuple<GroupKind, std::string, std::string>> seen{
      {object.self.groupKind(), object.ns, object.self.name}};
  const auto add = [&](const std::shared_ptr<const StoredObject>& above) {
    if (above && seen.emplace(above->self.groupKind(), above->ns, above->self.name).second) {
      found.push_back(*above);
    }
  };
  const auto addNamed = [&](const GroupKind& kind, const std::string& ns, const std::string& name) {
    add(name.empty() ? nullptr : evidence.findNamed(kind, ns, name).object);
  };
  if (object.self.is(kVolumeKind)) {
    add(claimOf(content, evidence).object);
  }
  for (const StoredObject& current : found) {
    std::ranges::for_each(evidence.resolve(current.owners, current.ns, Freshness::fresh), add, &ResolvedOwner::object);
    for (const Tie& tie : ties.deadly(current, evidence).value_or(std::vector<Tie>())) {
      addNamed(tie.rule->owner, current.ns, tie.name);
    }
    addNamed(kNamespaceKind, "", current.ns);
    addNamed(kDefinitionKind, "", definitionOf(current.self, evidence));
  }
  return {std::next(found.begin()), found.end()};
}

}  // namespace ownerguard
