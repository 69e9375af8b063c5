#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "policies/graph/deletion.h"
#include "policies/graph/indirect_deletion.h"

namespace ownerguard {

// An object that a DELETE takes.
struct Taken {
  StoredObject object;
  Value content;  // Its metadata or, where that was asked for, all of it. `object` or the write keeps it alive.
  std::vector<Deletion::Link> chain{};  // From the target. Empty where a lookup left it open whether the object goes.
  Deletion::Id id = Deletion::kTarget;

  const Taken* claim = nullptr;  // Of a volume that goes with it.

  // Of an object that has its content.
  static Taken of(const StoredObject& object) { return {object, object.content.root()}; }

  bool isSure() const { return !chain.empty(); }
  bool goesBy(Deletion::Via via) const { return std::ranges::count(chain, via, &Deletion::Link::via) > 0; }
};
using TakenList = std::vector<const Taken*>;

// Finds what one DELETE takes among objects of a few kinds, by walking up from them. A first walk, on cached reads,
// finds those that lie below the target at all, which for most DELETEs is none. Fresh reads then settle their fate.
// An UPDATE that sets off a deletion takes only claims and volumes.
//
// No result holds an object that is being deleted already. A list that fails is a doubt of the evidence. Nothing is
// asked twice, so all rules share one search.
class DeletionSearch {
 public:
  // What may tell, without a list, that the target has no claim below it.
  enum class Summary { any, complete, none };

  // `firstLists` are sent together with the first list of claims. It refers to the write.
  DeletionSearch(const Write& write, Evidence& evidence, const Ties& ties, std::vector<ListQuery> firstLists);

  const Taken& target() const { return target_; }
  bool isNamespaced() const { return !target_.object.ns.empty(); }

  bool isDelete() const { return write_.operation == Operation::remove; }
  bool takesTarget() { return isDelete() || erasesVolume(write_, evidence_); }
  // The claims that go with no DELETE above them. Whole.
  TakenList givenUp();

  // These four include the target, where it goes.
  // It fills in the queries' namespace, where they name none.
  TakenList among(std::vector<ListQuery> queries);
  // Whole.
  TakenList claims(Summary summary);
  TakenList namespaces() { return containers(kNamespaceKind); }
  // Whole.
  TakenList definitions() { return containers(kDefinitionKind); }

  struct Volume {
    Presence presence = Presence::absent;
    bool isAnothers = false;       // The claim only names it.
    const Taken* taken = nullptr;  // Set where it is present, the claim's, and not retained.
  };
  // The volume of each of these claims.
  std::vector<Volume> volumesOf(const TakenList& claims);

  // Whether all of these would stay, were the DELETE to orphan the target's dependents.
  bool areSavedByOrphaning(const TakenList& taken);

  // Whether the deleter may be told the object's name. They may have no right to know what another namespace holds.
  bool mayName(const std::string& ns) const;
  // For one that matters. Where its fate is open, the asker's answer is in doubt.
  bool surelyTakes(const Taken& one) { return one.isSure() || evidence_.relyOn(Answer<bool>{false, ancestorDoubt_}); }

 private:
  struct Listed {
    StoredObject object;
    std::string json;  // Empty where it is to be read whole. Few are ever parsed.
    Deletion::Id id = Deletion::kTarget;
  };
  struct Listing {
    std::vector<Listed> below{};  // Not yet confirmed.
    std::size_t count = 0;
    Answer<TakenList> taken{};
    bool isConfirmed = false;
  };
  using Names = std::vector<std::pair<std::string, std::string>>;  // Each with its namespace first.

  // Keeps the walk's doubt apart: an unreadable owner matters only above an object that is protected.
  template <typename Walk>
  auto walking(Walk walk);
  std::vector<Listing*> list(const std::vector<ListQuery>& queries);
  void confirm(const ListQuery& query, Listing& listing);
  std::vector<Taken> readAgain(const std::vector<Listed>& listed);
  std::vector<std::optional<Taken>> readWhole(const KindQuery& kind, const Names& names);
  TakenList takenOf(const std::vector<ListQuery>& queries);
  TakenList containers(const GroupKind& kind);
  bool isRuledOut(Summary summary);

  Volume bindingOf(const Taken& claim, Taken volume);

  const Write& write_;
  Evidence& evidence_;
  const Ties& ties_;
  std::vector<ListQuery> firstLists_;
  Taken target_;
  Cascade cascade_;
  Deletion rough_;
  Deletion exact_;
  Doubt ancestorDoubt_;
  std::map<std::string, Listing> listings_;
  std::optional<Answer<TakenList>> givenUp_;
  std::map<const Taken*, Answer<Volume>> volumes_;  // By their claim.
  std::deque<Taken> taken_;
};

}  // namespace ownerguard
