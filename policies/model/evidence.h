#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "policies/model/lookup.h"

namespace ownerguard {

// What the garbage collector would make of one reference.
enum class OwnerState {
  live,
  terminating,
  absent,      // No such object: the dependent is collected, unless another owner holds it.
  replaced,    // As absent, but an object with another UID has the name.
  notServed,   // The kind cannot be resolved: the dependent is never collected.
  outOfScope,  // A namespaced owner of a cluster-scoped dependent: likewise.
  unknown,
};

inline bool isDead(OwnerState state) { return state == OwnerState::absent || state == OwnerState::replaced; }

struct ResolvedOwner {
  OwnerState state = OwnerState::unknown;
  std::shared_ptr<const StoredObject> object{};  // Set where the owner is live or terminating.
};

// The lookups of one review, by answer.
struct LookupTally {
  std::size_t present = 0;
  std::size_t absent = 0;
  std::vector<std::string> unknown{};  // What was asked and why there is no answer.
};

// What one review has learnt about the cluster. It asks each question once, so all rules see the same answer.
class Evidence {
 public:
  explicit Evidence(Lookup& lookup) : lookup_(lookup) {}

  const KindAnswer& kind(const KindQuery& query);
  std::vector<ObjectAnswer> find(const std::vector<ObjectQuery>& queries);
  ObjectAnswer findAny(const ListQuery& query, const ObjectTest& test);
  Presence permissionToDelete(const Write& write);

  // The state that the reference's kind alone settles for a dependent in `ns`, if it does.
  std::optional<OwnerState> kindProblem(const OwnerReference& owner, const std::string& ns);

  // One result for each reference of a dependent in `ns`, in order.
  std::vector<ResolvedOwner> resolve(const Owners& owners, const std::string& ns, Freshness freshness);

  // The object that a policy names beside a dependent in `ns`, from a fresh read.
  ObjectAnswer findNamed(const GroupKind& target, const std::string& ns, const std::string& name, bool whole = false);

  const LookupTally& tally() const { return tally_; }

 private:
  void count(Presence presence, const std::string& subject, const std::string& why);

  Lookup& lookup_;
  std::map<KindQuery, KindAnswer> kinds_;
  std::map<ObjectQuery, ObjectAnswer> objects_;
  std::optional<Presence> permission_;
  LookupTally tally_;
};

}  // namespace ownerguard
