#pragma once

#include <map>

#include "policies/model/lookup.h"
#include "server/lookup/object_reader.h"
#include "server/lookup/owner_cache.h"
#include "server/lookup/summary_cache.h"

namespace ownerguard {

// What all reviews share of a live cluster.
struct Cluster {
  explicit Cluster(Api& server, Discovery::Rate rate = Discovery::Rate::limited)
      : api(server), discovery(server, rate) {}

  Api& api;
  Discovery discovery;
  ObjectReader reader{api, discovery};
  OwnerCache owners;
  SummaryCache summaries;
};

// One review's lookups in a live cluster.
class ClusterLookup : public Lookup {
 public:
  ClusterLookup(Cluster& cluster, Window window) : cluster_(cluster), window_(std::move(window)) {}

  KindAnswer kind(const KindQuery& query) override;
  std::vector<ObjectAnswer> find(const std::vector<ObjectQuery>& queries) override;
  std::vector<std::string> list(const std::vector<ListQuery>& queries, const ListVisitor& visit) override;
  std::shared_ptr<const AncestorSummary> recall(const std::string& ns) override {
    return cluster_.summaries.find(ns, Clock::now());
  }
  void remember(const std::string& ns, const AncestorSummary& summary) override {
    cluster_.summaries.add(ns, summary, window_.arrived, Clock::now());
  }
  ObjectAnswer permissionToDelete(const Write& write) override;

 private:
  Api& api() const;
  std::vector<ApiResource> resourcesFor(const ListQuery& query, std::string& failure);
  const ApiResource& resource(const KindQuery& query);

  Cluster& cluster_;
  Window window_;
  std::map<KindQuery, ApiResource> resources_;
};

}  // namespace ownerguard
