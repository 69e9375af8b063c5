#pragma once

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

struct StoredObject {
  OwnerReference self{};  // A reference to the object, with no flags.
  bool terminating = false;
  Owners owners{};
  Document content{};  // Only where the query asked for the whole object.
  std::string ns{};    // Empty for a cluster-scoped one.
  std::vector<std::string> finalizers{};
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
  KindQuery kind{};
  std::string ns{};  // Empty for every namespace.
  Selector selector{};
};

using ObjectTest = std::function<bool(const StoredObject&)>;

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

  // One of the selected objects that passes the test, from a fresh read.
  virtual ObjectAnswer findAny(const ListQuery& query, const ObjectTest& test) = 0;

  // Whether the writer has permission to delete the object that it writes. Carries no object.
  virtual ObjectAnswer permissionToDelete(const Write& write) = 0;
};

}  // namespace ownerguard
