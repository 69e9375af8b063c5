#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policies/match/match.h"
#include "policies/match/template.h"
#include "policies/model/evidence.h"

namespace ownerguard {

// How the objects that a rule matches are tied to an owner, and what its operator does with them when that goes.
struct Belonging {
  using Tests = std::optional<std::vector<Predicate>>;  // Set where it applies to an owner for which all of them hold.

  GroupKind owner;
  std::optional<Template> name{};   // The owner's, from the object's metadata;
  std::vector<Template> namedAs{};  // or else the object's own, from the owner.
  Tests deletedWith{};
  Tests keptWith{};            // The operator takes the owner's reference away.
  bool exceptWithCrd = false;  // It deletes nothing where the owner goes with its CRD.

  bool deletesWith(Value ownerContent) const;
  bool keepsWith(Value ownerContent) const;
  bool bearsOnDeletion() const { return deletedWith || keptWith; }
  // Whether it takes more of the owner than its metadata.
  bool readsOwner() const;
};

// The `belongsTo` rules in force. It refers to them.
class Ties {
 public:
  void add(const Match& match, const Belonging& belonging) { rules_.push_back({&match, &belonging}); }

  // Whether the kinds and selector of a rule by which an object names its owner select this one.
  bool concerns(const GroupKind& kind, Value content) const;
  // Whether an owner may name an object of this kind.
  bool mayBeNamed(const GroupKind& kind) const;
  // Whether a rule needs more of this kind's objects than their metadata, as dependents or as owners.
  bool readsWhole(const GroupKind& kind) const;
  // Whether an operator may delete something with an object of this kind.
  bool isDeleter(const GroupKind& kind) const;

  // `content` is all of the object.
  std::vector<Tie> of(const StoredObject& object, Value content, Evidence& evidence) const;
  // Those by which it names an owner itself.
  std::vector<Tie> declaredBy(const StoredObject& object, Value content, Evidence& evidence) const;
  // Fills those in, unless its metadata is not enough for that.
  void attach(StoredObject& object, Value metadata, Evidence& evidence) const;
  // Those through which it may be deleted or kept. It reads the object where it has to. Nothing where that fails.
  std::optional<std::vector<Tie>> deadly(const StoredObject& object, Evidence& evidence) const;

 private:
  struct Entry {
    const Match* match;
    const Belonging* belonging;
  };

  // Adds the ties to the owners that name the object, and returns whether those could all be read.
  bool addNaming(const StoredObject& object, Evidence& evidence, std::vector<Tie>& ties) const;

  std::vector<Entry> rules_;
};

// From a fresh read, and whole where the tie has tests.
ObjectAnswer findOwner(const Tie& tie, const std::string& ns, Evidence& evidence);

}  // namespace ownerguard
