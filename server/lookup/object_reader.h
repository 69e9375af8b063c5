#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "policies/model/lookup.h"
#include "server/kube/discovery.h"

namespace ownerguard {

// One object to read. A read that has no answer leaves it open for the next way of asking.
struct ObjectRead {
  const ApiResource* resource;
  std::string ns;  // Empty for a cluster-scoped kind.
  const ObjectQuery* query;
  ObjectAnswer* answer;
  std::string version{};  // A resourceVersion of its collection from after the review arrived, once one is known.

  // The list that holds this object alone.
  std::string listPath() const;
};
using ObjectReads = std::vector<ObjectRead>;

std::shared_ptr<const StoredObject> storedObjectOf(const ApiResource& resource, Value item, bool whole);

// Reads objects in the quickest way that is permitted. A GET takes 2 ms. On a current etcd a consistent list waits
// 100 ms for the API server's watch cache, so all reviews that wait for one resource share that wait. Thread-safe.
class ObjectReader {
 public:
  // With more reads than this, one request for each could run into the deadline, and padding would hide a dead owner.
  static constexpr std::size_t kMaxSingleReads = 64;

  ObjectReader(Api& api, Discovery& discovery) : api_(api), discovery_(discovery) {}

  // From the watch cache. Answers those that are present with any UID that they expect, and leaves the rest in `reads`.
  void readCached(ObjectReads& reads, const Window& window);
  // Answers all, from consistent reads that are requested after the review arrived.
  void readFresh(ObjectReads reads, const Window& window);

 private:
  static constexpr std::size_t kMaxWaitingGets = 32;

  enum class Stage {
    padded,        // Page through each collection that many of a review's names are in.
    cluster,       // The first few objects of a resource: the same request for every review, and the only wait.
    ownNamespace,  // The first few in the namespace, at the version of that list. A burst shares this too.
  };

  // "" where the stage has nothing to offer the read.
  static std::string listFor(const ObjectRead& read, Stage stage);

  // Each of these takes the reads that it answers out of `reads`.
  void searchCollections(ObjectReads& reads, const Window& window, Stage stage);
  void get(ObjectReads& reads, const Window& window);
  void listByName(ObjectReads& reads, const Window& window);

  bool mayGet(const ObjectRead& read, Instant now);

  Api& api_;
  Discovery& discovery_;
  std::atomic<std::size_t> waitingGets_ = 0;
  Mutex mutex_;
  LruTable<Instant> getRefusedUntil_ GUARDED_BY(mutex_){2048};  // By the resource's path.
};

}  // namespace ownerguard
