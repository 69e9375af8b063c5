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
  std::string json;                   // Its metadata or, where that was asked for, all of it.
  std::vector<Deletion::Link> chain;  // From the target. Empty where a lookup left it open whether the object goes.
  Deletion::Id id = Deletion::kTarget;

  const Taken* claim = nullptr;  // Of a volume that goes with it.

  bool isSure() const { return !chain.empty(); }
  bool goesBy(Deletion::Via via) const { return std::ranges::count(chain, via, &Deletion::Link::via) > 0; }
  Document content() const { return Document::parse(json); }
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
  // Raises the doubt that has left an object's fate open.
  void doubtFate() { evidence_.raiseDoubt(ancestorDoubt_); }

 private:
  struct Listing {
    std::vector<Taken> below{};  // Not yet confirmed.
    std::size_t count = 0;
    std::optional<UnknownLookup> doubt{};
    std::optional<TakenList> taken{};
  };

  // Runs `walk`, and keeps its doubt apart: an unreadable owner matters only above an object that is protected.
  template <typename Walk>
  void walking(Walk walk);
  std::vector<Listing*> list(const std::vector<ListQuery>& queries);
  TakenList confirm(const ListQuery& query, Listing& listing);
  std::vector<std::optional<Taken>> readWhole(const KindQuery& kind,
                                              const std::vector<std::pair<std::string, std::string>>& names,
                                              bool& isComplete);
  TakenList takenOf(const std::vector<ListQuery>& queries);
  TakenList containers(const GroupKind& kind);
  bool isRuledOut(Summary summary);

  Volume bindingOf(const Taken& claim, std::optional<Taken> stored, bool isComplete);

  const Write& write_;
  Evidence& evidence_;
  const Ties& ties_;
  std::vector<ListQuery> firstLists_;
  Taken target_;
  Cascade cascade_;
  Deletion rough_;
  Deletion exact_;
  std::optional<UnknownLookup> ancestorDoubt_;
  std::map<std::string, Listing> listings_;
  Listing givenUp_;
  std::map<const Taken*, Volume> volumes_;  // By their claim.
  std::deque<Taken> taken_;
};

}  // namespace ownerguard
