#pragma once

#include <map>

#include "policies/model/lookup.h"
#include "server/kube/discovery.h"
#include "server/kube/owner_cache.h"

namespace ownerguard {

// What all reviews share of a live cluster.
struct Cluster {
  explicit Cluster(Api& server, Discovery::Rate rate = Discovery::Rate::limited)
      : api(server), discovery(server, rate) {}

  Api& api;
  Discovery discovery;
  OwnerCache owners;
};

// One review's lookups in a live cluster. Objects are read with `list` and a field selector: the `get` verb on every
// resource would also grant subresources such as nodes/proxy.
class ClusterLookup : public Lookup {
 public:
  ClusterLookup(Cluster& cluster, Window window) : cluster_(cluster), window_(std::move(window)) {}

  KindAnswer kind(const KindQuery& query) override;
  std::vector<ObjectAnswer> find(const std::vector<ObjectQuery>& queries) override;
  ObjectAnswer findAny(const ListQuery& query, const ObjectTest& test) override;
  ObjectAnswer permissionToDelete(const Write& write) override;

 private:
  Api& api() const;
  const ApiResource& resource(const KindQuery& query);
  std::string pathOf(const ObjectQuery& query);
  // Looks for the objects at `positions` by reading their whole collections. Returns those left without an answer.
  std::vector<std::size_t> search(const std::vector<ObjectQuery>& queries, const std::vector<std::size_t>& positions,
                                  std::vector<ObjectAnswer>& answers);
  // Lists the objects at `positions` side by side, and stores their answers.
  void read(const std::vector<ObjectQuery>& queries, const std::vector<std::size_t>& positions, Freshness freshness,
            std::vector<ObjectAnswer>& answers);
  ObjectAnswer interpret(const ObjectQuery& query, const ApiResponse& response);

  Cluster& cluster_;
  Window window_;
  std::map<KindQuery, ApiResource> resources_;
  std::size_t unservedKinds_ = 0;
};

}  // namespace ownerguard
