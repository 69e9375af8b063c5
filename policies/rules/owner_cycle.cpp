// A new reference must not close a cycle. Objects that own each other keep each other alive, and deleting any one of
// them deletes them all.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

constexpr int kMaxDepth = 8;
constexpr std::size_t kMaxAncestors = 64;

struct Ancestor {
  OwnerReference reference;
  std::size_t origin;  // Which of the added references leads to it.
};

// The references of one level of the walk, by the namespace of the object that holds them.
using Level = std::map<std::string, std::vector<Ancestor>>;

std::optional<std::size_t> findCycle(const RuleInput& input, const Owners& added, Freshness freshness) {
  const std::string self(input.write.uid());
  std::set<std::string> seen{self};
  Level level;
  for (std::size_t index = 0; index < added.size(); ++index) {
    if (seen.insert(added[index].uid).second) {
      level[input.write.ns].push_back({added[index], index});
    }
  }
  const std::size_t limit = seen.size() + kMaxAncestors;
  for (int depth = 0; depth < kMaxDepth; ++depth) {
    for (const auto& [ns, ancestors] : std::exchange(level, {})) {
      Owners references;
      std::ranges::transform(ancestors, std::back_inserter(references), &Ancestor::reference);
      const auto resolved = input.evidence.resolve(references, ns, freshness);
      for (std::size_t index = 0; index < resolved.size(); ++index) {
        if (!resolved[index].object) {
          continue;
        }
        const std::string home = input.evidence.kind(kindOf(references[index])).namespaced ? ns : "";
        for (const OwnerReference& owner : resolved[index].object->owners) {
          if (owner.uid == self) {
            return ancestors[index].origin;
          }
          if (seen.size() < limit && seen.insert(owner.uid).second) {
            level[home].push_back({owner, ancestors[index].origin});
          }
        }
      }
    }
  }
  return {};
}

std::optional<Fault> check(const RuleInput& input) {
  // Nothing can name the UID of an object that does not exist yet.
  if (input.write.uid().empty() ||
      (input.write.operation == Operation::create && input.write.origin == Origin::review)) {
    return {};
  }
  // A stored owner that is named anew, at another version for instance, is no new edge.
  std::set<std::string_view> stored;
  for (const OwnerReference& owner : input.write.oldOwners) {
    stored.insert(owner.uid);
  }
  Owners added = input.write.owners;
  std::erase_if(added, [&](const OwnerReference& owner) { return stored.contains(owner.uid); });
  // The cache may hold a reference that has just been removed, so a cycle is confirmed by fresh reads.
  const auto origin =
      findCycle(input, added, Freshness::cached) ? findCycle(input, added, Freshness::fresh) : std::nullopt;
  if (!origin) {
    return {};
  }
  return Fault{fmt::format(
      "owner {} also depends on this object, so deleting either makes Kubernetes delete both. Remove one reference",
      added[*origin].describe())};
}

}  // namespace

const Rule kOwnerCycle{"owner-cycle", "Objects do not own each other.", Mode::warn, Trigger::ownersChanged, check};

}  // namespace ownerguard
