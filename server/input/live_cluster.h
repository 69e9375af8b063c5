#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "server/config/cluster_policies.h"
#include "server/input/manifest.h"
#include "server/input/subject.h"
#include "server/kube/client.h"
#include "server/lookup/cluster_lookup.h"

namespace ownerguard {

// A cluster as a command sees it: with a minute for each request, and one view of the served kinds throughout.
// Lookups are thread-safe.
class LiveCluster : public Lookup {
 public:
  // Throws InputError where the API server does not answer, or does not accept the credentials.
  explicit LiveCluster(ClusterAccess access);

  const std::string& defaultNamespace() const { return ns_; }

  // Whether something went unchecked because the API server was busy, broken or out of reach.
  bool hasMetOutage() const { return client_.hasMetOutage(); }

  // Each kind that is stored and can be listed, in its preferred version. Groups that do not answer are added to
  // `unchecked`.
  std::vector<ApiResource> resources(std::vector<Unchecked>& unchecked);

  PolicyListing policies();

  // Lists in pages. Returns why the list is incomplete, or "".
  std::string list(const ApiResource& resource, const std::string& ns, bool metadataOnly, const ManifestVisitor& visit);

  struct Sweep {
    std::string ns;  // Empty for the whole cluster.
    std::function<bool(const ApiResource&)> needsWholeObjects;
    std::function<void(std::size_t done, std::size_t total, std::size_t objects)> progress;
  };
  // Lists them all. Returns the kinds that cannot be listed, and adds them to `unchecked`. Throws InputError if that is
  // all of them.
  std::set<GroupKind> sweep(std::vector<ApiResource> resources, const Sweep& options, const ManifestVisitor& visit,
                            std::vector<Unchecked>& unchecked);
  // Fails if the object has changed since it had this version.
  ApiResponse setOwners(const Subject& subject, Value stored, const Owners& owners);

  KindAnswer kind(const KindQuery& query) override { return lookup().kind(query); }
  std::vector<ObjectAnswer> find(const std::vector<ObjectQuery>& queries) override { return lookup().find(queries); }
  std::vector<std::string> list(const std::vector<ListQuery>& queries, const ListVisitor& visit) override {
    return lookup().list(queries, visit);
  }
  ObjectAnswer permissionToDelete(const Write& write) override { return lookup().permissionToDelete(write); }

  Cluster& shared() { return cluster_; }
  Window window() const;
  ApiResponse send(const ApiRequest& request) { return client_.sendOne(request, window().deadline); }

 private:
  ClusterLookup lookup() { return {cluster_, window()}; }

  std::string ns_;
  Instant started_ = Clock::now();
  Client client_;
  Cluster cluster_;
};

}  // namespace ownerguard
