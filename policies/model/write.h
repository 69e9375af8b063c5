#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/value.h"
#include "policies/model/owner.h"

namespace ownerguard {

enum class Operation { create, update, remove };

// What becomes of the dependents of an object that is deleted.
enum class Cascade { background, foreground, orphan };

enum class Origin {
  review,
  file,     // A dry run. Even a new object may have a UID that others name.
  storage,  // No write at all: a stored object, judged as an update that brings its owners or, through /status, its
            // status.
};

struct User {
  std::string name{};
  std::vector<std::string> groups{};
  std::string uid{};
  Value extra{};
};

// Whether it is the garbage collector or the namespace controller, which delete what another's DELETE has doomed.
bool isKubernetesCollector(std::string_view user);

// Writers that something does not apply to. Each name may end in `*`.
struct Exemption {
  std::vector<std::string> users{};
  std::vector<std::string> groups{};

  bool covers(const User& user) const;
};

class StatusHistory;
class Survey;

// One request to change an object. Its Values point into a Document that the caller keeps alive.
struct Write {
  Operation operation = Operation::create;
  GroupKind kind{};
  std::string version{};
  std::string resource{};
  std::string subresource{};
  std::string ns{};    // Empty for a cluster-scoped object.
  std::string name{};  // Empty before the API server has applied generateName.
  User user{};
  bool dryRun = false;
  Value options{};
  Value object{};     // Missing on DELETE.
  Value oldObject{};  // Missing on CREATE.
  Owners owners{};    // The object's references, with the repairs made so far.
  Owners oldOwners{};
  std::optional<std::string> restoredLabel{};  // The value of the protect label, where a repair has put it back.
  bool isPrune = false;                        // A DELETE that nobody names: the object has left the manifests.
  Origin origin = Origin::review;
  bool holdsOnlyOwners = false;      // The rest of the object was not kept, as no policy is concerned with it.
  const Survey* survey = nullptr;    // Only in an audit.
  StatusHistory* history = nullptr;  // Only where earlier writes are known.

  std::int64_t time = 0;  // In Unix seconds.

  // The object that the write is about: the stored one where there is no new one.
  Value subject() const { return operation == Operation::remove ? oldObject : object; }
  std::string apiVersion() const;
  std::string_view uid() const;
  Owners addedOwners() const { return difference(owners, oldOwners); }

  bool isVolumeClaim() const;
  // Its objects are then Scales, with nothing of the StatefulSet but its name and its replicas.
  bool scalesStatefulSet() const { return subresource == "scale" && kind == kStatefulSetKind; }
  // Whether the API server would store references sent with this write.
  bool canChangeOwners() const;
  // The same for labels.
  bool canChangeLabels() const;
  // Whether the write may store a status. Through the main resource that takes a kind with no status subresource.
  bool mayWriteStatus() const;
  // Nothing can name the UID of an object that does not exist yet.
  bool mayHaveDependents() const {
    return !uid().empty() && (operation != Operation::create || origin != Origin::review);
  }
  bool isTerminating() const;
  bool removesFinalizer() const;
  // What a DELETE's options ask for. Nothing where they leave it to the object.
  std::optional<Cascade> requestedCascade() const;
};

// How the object's resourceVersion relates to the stored one's.
enum class VersionOrder { missing, older, same, newer, unknown };
VersionOrder versionOrder(const Write& write);

// The API groups that kube-apiserver serves itself. A `.k8s.io` suffix does not tell: Gateway API has one too.
const std::vector<std::string>& builtInGroups();

}  // namespace ownerguard
