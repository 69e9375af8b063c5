#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "policies/graph/ties.h"
#include "policies/model/evidence.h"

namespace ownerguard {

// Ordered by how sure it is that the object goes.
enum class Fate { survives, unknown, deleted };

// What a DELETE that names no propagation policy does: what the object's finalizers say, or else its kind's default.
Cascade defaultCascade(const StoredObject& object);

// The same, unless the DELETE names one. The API server ignores that for a CRD.
Cascade cascadeOf(const StoredObject& object, std::optional<Cascade> requested);

// The name of the CRD that defines the kind, or "".
std::string definitionOf(const OwnerReference& self, Evidence& evidence);

// What the garbage collector and the operators make of one DELETE, once every finalizer has finished. An object goes
// when its last owner has, so objects in a cycle keep each other. Deletions that are already under way are taken to
// finish too.
//
// It holds the objects that it is asked about and their ancestors, which it looks up.
class Deletion {
 public:
  using Id = std::size_t;
  using OwnerTest = std::function<bool(const OwnerReference&)>;

  struct Outlook {
    Fate fate;
    std::string reason;  // Empty for an object that goes with its owners.
  };

  static constexpr Id kTarget = 0;

  struct Options {
    Cascade cascade = Cascade::background;
    const Ties* ties = nullptr;  // Without them, only Kubernetes itself deletes.
    // On cached reads, an operator is taken to delete with every owner, whatever `deletedWith` tests.
    Freshness freshness = Freshness::fresh;
    Value targetContent{};  // Saves reading it.
    OwnerTest alsoGoes{};   // Picks further owners that go with the target, as the custom resources of a CRD do.
  };

  Deletion(Evidence& evidence, const StoredObject& target, Options options);

  // Adding an object again gives the same Id. A Namespace or a CRD takes what it contains, under any cascade, once it
  // has been added.
  Id add(const StoredObject& object) { return addAll({&object}).front(); }
  // It looks each level of their ancestors up in one go.
  std::vector<Id> addAll(const std::vector<const StoredObject*>& objects);

  Fate fateOf(Id id) const { return nodes_[id].fate; }
  Outlook outlookOf(Id id) const;

  // How one object takes another with it. Orphaning cuts only the first. The last two are for indirect deletions.
  enum class Via { reference, containment, itsOperator, scaling, binding };
  struct Link {
    OwnerReference self;
    std::string ns;
    Via via;  // From the one before it.
  };
  // The shortest way from the target down to the object, through objects whose fate is at least `least`. Empty where
  // there is none: the object may be on its way out already, but not because of this DELETE.
  std::vector<Link> chainTo(Id id, Fate least = Fate::deleted) const;
  // The references of these objects and of all above them, each with the namespace of its holder.
  std::vector<std::pair<OwnerReference, std::string>> referencesAbove(std::vector<Id> ids) const;
  // Adds the UID of every owner that it has met, by a reference or a tie, and the name of every CRD.
  void summarise(AncestorSummary& summary) const;

 private:
  struct Edge {
    OwnerState state;
    std::optional<Id> owner;  // Set where it exists.
    bool isLetGo = false;     // The owner's operator takes this reference away, if the collector leaves it the time.
  };

  struct Node {
    OwnerReference self{};
    Owners references{};  // Of the target and of what is being deleted, none: they go regardless.
    std::string ns{};
    std::vector<Edge> edges{};  // One for each reference.
    std::vector<Tie> ties{};
    std::vector<std::pair<Id, Via>> takers{};  // Any one of them takes it, whatever its references.
    bool mayHaveOtherTaker = false;            // One could not be read.
    bool isSpared = false;                     // By an operator.
    std::vector<Id> affected{};                // Its dependents and contents.
    bool isGoing = false;
    Cascade cascade = Cascade::background;
    Fate fate = Fate::survives;
  };

  struct Container {
    std::optional<Id> id{};
    std::vector<Id> contents{};
  };

  void findContainers(Id id);
  void tieTo(Id taker, Id id, Via via);
  void resolveTies(Id id, std::vector<Id>& unresolved);
  void follow(const Belonging& rule, Id owner, std::optional<Value> ownerContent, Id id);
  bool takesDefinitionOf(const OwnerReference& self);
  bool isTiedToTarget(const Tie& tie, const std::string& ns) const;
  ObjectQuery queryFor(const Tie& tie, const std::string& ns) const;
  std::optional<Id> knownOwner(const OwnerReference& reference, const std::string& ns) const;
  Id intern(const StoredObject& object, std::vector<Id>& unresolved);
  void resolveOwners(Id id, std::vector<Id>& unresolved);
  void settle(std::vector<Id> pending);
  // `cause` gets the position of the reference that keeps the object, or leaves its fate open.
  Fate fateByOwners(const Node& node, std::optional<std::size_t>& cause) const;

  Evidence& evidence_;
  Options options_;
  std::deque<Node> nodes_;
  std::unordered_map<std::string, Id> ids_;
  std::map<std::string, Container> namespaces_;  // These two by name.
  std::map<std::string, Container> definitions_;
};

}  // namespace ownerguard
