#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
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

// What an incomplete list of every kind is called.
inline const std::string kSomeKind = "some kind";

struct UnknownLookup {
  std::string kind;
  std::string name;  // Empty where the question was not about one object.
  std::string why;

  std::string describe() const;
};

// The first lookup that an answer depends on, and that went unanswered.
using Doubt = std::optional<UnknownLookup>;

template <typename Result>
struct Answer {
  Result result{};
  Doubt doubt{};
};

// The lookups of one review, by answer.
struct LookupTally {
  std::size_t present = 0;
  std::size_t absent = 0;
  std::vector<UnknownLookup> unknown{};
};

// What one review has learnt about the cluster. It asks each question once, so all rules see the same answer.
class Evidence {
 public:
  explicit Evidence(Lookup& lookup) : lookup_(lookup) {}

  // `name` is the object that the kind is wanted for, which goes unchecked if there is no answer.
  const KindAnswer& kind(const KindQuery& query, const std::string& name = {});
  std::vector<ObjectAnswer> find(const std::vector<ObjectQuery>& queries);
  // Returns whether all are complete.
  bool list(const std::vector<ListQuery>& queries, const ListVisitor& visit);
  // One of the selected objects that passes the test.
  ObjectAnswer findAny(const ListQuery& query, const ObjectTest& test);
  // Every object of the kind in a namespace, whole and from a cached list. Null where that list fails.
  const std::vector<StoredObject>* allOf(const GroupKind& kind, const std::string& ns);
  Presence permissionToDelete(const Write& write);

  // The state that the reference's kind alone settles for a dependent in `ns`, if it does.
  std::optional<OwnerState> kindProblem(const OwnerReference& owner, const std::string& ns);

  // One result for each reference of a dependent in `ns`, in order.
  std::vector<ResolvedOwner> resolve(const Owners& owners, const std::string& ns, Freshness freshness);

  // Asks in one go what resolving these references, each of a dependent in its namespace, would ask one by one.
  std::vector<ObjectAnswer> prefetch(const std::vector<std::pair<OwnerReference, std::string>>& references,
                                     Freshness freshness);
  // The Namespace, from a fresh read, with the label that holds its name. Unset where there is no answer.
  Value namespaceNamed(const std::string& name);
  // The object that a policy names beside a dependent in `ns`, from a fresh read.
  ObjectAnswer findNamed(const GroupKind& target, const std::string& ns, const std::string& name, bool whole = false);

  // Returns what `question` does, with the doubt of the lookups that it made, even those that had been made before.
  // That doubt does not reach a question further out, until that relies on the answer.
  template <typename Question>
  auto ask(Question question) {
    Doubt outer = std::exchange(doubt_, std::nullopt);
    auto result = question();
    return Answer<decltype(result)>{std::move(result), std::exchange(doubt_, std::move(outer))};
  }

  template <typename Result>
  const Result& relyOn(const Answer<Result>& answer) {
    doubt_ = doubt_ ? doubt_ : answer.doubt;
    return answer.result;
  }
  Lookup& lookup() { return lookup_; }
  const LookupTally& tally() const { return tally_; }

 private:
  void count(Presence presence, UnknownLookup ifUnknown);
  void doubt(Presence presence, const std::string& kind, const std::string& name);

  Lookup& lookup_;
  std::map<KindQuery, KindAnswer> kinds_;
  std::map<ObjectQuery, ObjectAnswer> objects_;
  std::set<std::pair<KindQuery, std::string>> unanswered_;
  std::map<std::string, Document> namespaces_;
  std::map<std::pair<GroupKind, std::string>, std::optional<std::vector<StoredObject>>> collections_;
  std::optional<Presence> permission_;
  Doubt doubt_;  // Of the innermost question.
  LookupTally tally_;
};

}  // namespace ownerguard
