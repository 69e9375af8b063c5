#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policies/match/match.h"
#include "policies/model/evidence.h"

namespace ownerguard {

// How the objects that a rule matches name an owner, with no reference.
struct Belonging {
  GroupKind owner;
  std::string label;  // Holds the owner's name.
  // Set where the operator deletes them with an owner for which all of these hold.
  std::optional<std::vector<Predicate>> deletedWith{};

  bool deletesWith(Value ownerContent) const;
};

// The `belongsTo` rules in force. It refers to them.
class Ties {
 public:
  void add(const Match& match, const Belonging& belonging) { rules_.push_back({&match, &belonging}); }

  // Whether a rule's kinds and selector select the object.
  bool concerns(const GroupKind& kind, Value content) const;
  // Whether a rule needs more of this kind's objects than their metadata, as dependents or as owners.
  bool readsWhole(const GroupKind& kind) const;
  // Whether an operator may delete something with an object of this kind.
  bool isDeleter(const GroupKind& kind) const;

  // `content` is all of the object.
  std::vector<Tie> of(const StoredObject& object, Value content, Evidence& evidence) const;
  // Fills in the object's ties, unless its metadata is not enough for that.
  void attach(StoredObject& object, Value metadata, Evidence& evidence) const;
  // Those through which it may be deleted. It reads the object where it has to. Nothing where that fails.
  std::optional<std::vector<Tie>> deadly(const StoredObject& object, Evidence& evidence) const;

 private:
  struct Entry {
    const Match* match;
    const Belonging* belonging;
  };

  std::vector<Entry> rules_;
};

// From a fresh read, and whole where the tie has tests.
ObjectAnswer findOwner(const Tie& tie, const std::string& ns, Evidence& evidence);

}  // namespace ownerguard
