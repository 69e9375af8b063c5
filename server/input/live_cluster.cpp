#include "server/input/live_cluster.h"

#include <algorithm>
#include <csignal>
#include <set>

#include "base/json.h"
#include "base/text.h"

namespace ownerguard {
namespace {

constexpr std::chrono::seconds kRequestTimeLimit{60};

}  // namespace

LiveCluster::LiveCluster(ClusterAccess access)
    : ns_(access.ns), client_(std::move(access)), cluster_(client_, Discovery::Rate::unlimited) {
  std::signal(SIGPIPE, SIG_IGN);
  cluster_.discovery.groups(window());
}

Window LiveCluster::window() const { return {started_, Clock::now() + kRequestTimeLimit}; }

std::vector<ApiResource> LiveCluster::resources(std::vector<Unchecked>& unchecked) {
  return cluster_.discovery.stored("*", window(), [&](const std::string& group, const std::string& why) {
    unchecked.push_back({"API group " + inQuotes(group), why});
  });
}

PolicyListing LiveCluster::policies() { return PolicyListing::read(client_, kRequestTimeLimit); }

std::string LiveCluster::list(const ApiResource& resource, const std::string& ns, bool metadataOnly,
                              const ManifestVisitor& visit) {
  PagedList pages({.path = resource.collection(ns) + '?', .form = metadataOnly ? Form::metadataList : Form::whole});
  while (!pages.isDone()) {
    const ApiResponse page = send(pages.next());
    pages.take(page, [&](Value item) {
      visit({page.body, item, resource.apiVersion, resource.kind});
      return true;
    });
  }
  return pages.failure();
}

ApiResponse LiveCluster::setOwners(const Subject& subject, Value stored, const Owners& owners) {
  const ApiResource resource = cluster_.discovery.resolve(kindOf({subject.apiVersion, subject.kind}), window());
  const std::string_view version = stored["metadata"]["resourceVersion"].text();
  if (resource.answer.presence != Presence::present || version.empty()) {
    return {.failure = "the object cannot be patched conditionally"};
  }
  const Json patch{
      {"metadata", {{"resourceVersion", version}, {"ownerReferences", owners.empty() ? Json() : Json(owners)}}}};
  return send({resource.collection(subject.ns) + '/' + urlEncode(subject.name) + "?fieldManager=ownerguard",
               textOf(patch), "PATCH"});
}

std::set<GroupKind> LiveCluster::sweep(std::vector<ApiResource> resources, const Sweep& options,
                                       const ManifestVisitor& visit, std::vector<Unchecked>& unchecked) {
  const auto& [ns, needsWholeObjects, progress] = options;
  std::erase_if(resources, [&](const ApiResource& resource) {
    return (!ns.empty() && !resource.answer.namespaced) || resource.isEvent();
  });
  std::size_t done = 0;
  std::set<GroupKind> failed;
  std::size_t objects = 0;
  for (const ApiResource& resource : resources) {
    const std::string failure = list(resource, ns, !needsWholeObjects(resource), [&](const Manifest& manifest) {
      visit(manifest);
      progress(done, resources.size(), ++objects);
    });
    if (!failure.empty()) {
      failed.insert(OwnerReference{resource.apiVersion, resource.kind}.groupKind());
      unchecked.push_back({resource.apiVersion + ' ' + resource.kind, failure});
    }
    progress(++done, resources.size(), objects);
  }
  if (failed.size() == resources.size()) {
    throw InputError("nothing could be listed" + (unchecked.empty() ? "" : ": " + unchecked.back().why));
  }
  return failed;
}

}  // namespace ownerguard
