#pragma once

#include <bitset>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "policies/model/labels.h"
#include "policies/model/owner.h"
#include "policies/model/write.h"

namespace ownerguard {

enum class Presence { present, absent, unknown };

enum class Freshness {
  cached,  // A read from a few seconds ago may prove presence.
  fresh,   // Consistent, and requested after the review arrived.
};

struct KindQuery {
  std::string group{};
  std::string version{};  // Empty for any served version.
  std::string kind{};

  auto operator<=>(const KindQuery&) const = default;
};

inline KindQuery kindOf(const OwnerReference& owner) {
  return {std::string(owner.group()), std::string(owner.version()), owner.kind};
}

struct KindAnswer {
  Presence presence = Presence::unknown;
  std::string why{};  // For an unknown answer.
  bool namespaced = false;
  bool hasStatusSubresource = false;
  // These two are empty where they are not known.
  std::string plural{};
  std::string spelling{};  // Of the kind, which may have been asked for in lower case.
};

struct Belonging;

// What an object belongs to by a label.
struct Tie {
  const Belonging* rule;
  std::string name;
};

struct StoredObject {
  OwnerReference self{};  // A reference to the object, with no flags.
  bool terminating = false;
  Owners owners{};
  Document content{};  // Only where the query asked for the whole object.
  std::string ns{};    // Empty for a cluster-scoped one.
  std::vector<std::string> finalizers{};
  std::string labels{};                    // As JSON. Empty where they were not kept.
  std::optional<std::vector<Tie>> ties{};  // Unset until they have been worked out.
};

// The items of a list do not say their apiVersion and kind.
inline StoredObject readStoredObject(const std::string& apiVersion, const std::string& kind, Value object) {
  const Value metadata = object["metadata"];
  return {.self = {apiVersion, kind, metadata["name"].string(), metadata["uid"].string()},
          .terminating = metadata["deletionTimestamp"].isSet(),
          .owners = readOwners(object),
          .ns = metadata["namespace"].string(),
          .finalizers = metadata["finalizers"].strings()};
}

// `object` is the write's new or old one.
inline StoredObject storedObjectOf(const Write& write, Value object) {
  StoredObject stored = readStoredObject(write.apiVersion(), write.kind.kind, object);
  stored.ns = write.ns;
  return stored;
}

struct ObjectQuery {
  KindQuery kind{};
  std::string ns{};  // Ignored where the kind is cluster-scoped.
  std::string name{};
  std::string uid{};  // The UID expected, if any. An object with another one is only reported from a fresh read.
  Freshness freshness = Freshness::fresh;
  bool whole = false;

  auto operator<=>(const ObjectQuery&) const = default;
};

struct ListQuery {
  KindQuery kind{};  // With the kind `*`, all of its group; with the group `*` too, all there are.
  std::string ns{};  // Empty for every namespace, and for the objects in none.
  Selector selector{};
  Freshness freshness = Freshness::fresh;  // A cached list is as the API server's watch cache has it.
  bool whole = false;
  bool ifKnown = false;  // Most clusters lack the kind, so it is not looked for again where it was not seen.
};

using ObjectTest = std::function<bool(const StoredObject&)>;
// Takes the query's position, and an object with its metadata or all of it. Returning false ends that query.
using ListVisitor = std::function<bool(std::size_t, const StoredObject&, Value)>;

// What lies above the claims of a namespace or of the cluster, in a fixed size. It may hold too much.
class AncestorSummary {
 public:
  void add(std::string_view key) { bits_.set(hashOf(key) % kBits).set((hashOf(key) / kBits) % kBits); }
  bool mayHold(std::string_view key) const {
    return bits_[hashOf(key) % kBits] && bits_[(hashOf(key) / kBits) % kBits];
  }

  bool isComplete = true;

 private:
  static constexpr std::size_t kBits = 1U << 16U;
  static std::size_t hashOf(std::string_view key) { return std::hash<std::string_view>()(key); }

  std::bitset<kBits> bits_;
};

struct ObjectAnswer {
  Presence presence = Presence::unknown;
  std::string why{};  // For an unknown answer.
  std::shared_ptr<const StoredObject> object{};
};

// What the engine may ask about a cluster. One instance serves one review, on one thread. No call throws or
// outlasts the review: a failure is an unknown answer. `absent` always comes from a fresh read.
class Lookup {
 public:
  virtual ~Lookup() = default;

  virtual KindAnswer kind(const KindQuery& query) = 0;

  // One answer for each query, in order. An object of a kind that is not served is absent.
  virtual std::vector<ObjectAnswer> find(const std::vector<ObjectQuery>& queries) = 0;

  // For each query, why it is incomplete, or "".
  virtual std::vector<std::string> list(const std::vector<ListQuery>& queries, const ListVisitor& visit) = 0;
  // A running server keeps these for a moment, by namespace.
  virtual std::shared_ptr<const AncestorSummary> recall(const std::string&) { return {}; }
  virtual void remember(const std::string&, const AncestorSummary&) {}
  // Whether the writer has permission to delete the object that it writes. Carries no object.
  virtual ObjectAnswer permissionToDelete(const Write& write) = 0;
};

}  // namespace ownerguard
