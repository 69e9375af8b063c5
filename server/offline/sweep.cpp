#include "server/offline/sweep.h"

namespace ownerguard {

void Sweep::run(LiveCluster& cluster, std::vector<ApiResource> resources, const ManifestVisitor& visit,
                std::vector<Unchecked>& unchecked) const {
  // Events are many, expire by themselves, and the garbage collector ignores them.
  std::erase_if(resources, [&](const ApiResource& resource) {
    return (!ns.empty() && !resource.answer.namespaced) ||
           (resource.kind == "Event" &&
            (resource.apiVersion == "v1" || resource.apiVersion.starts_with("events.k8s.io/")));
  });
  std::size_t done = 0;
  std::size_t failed = 0;
  std::size_t objects = 0;
  for (const ApiResource& resource : resources) {
    const std::string failure = cluster.list(resource, ns, !needsWholeObjects(resource), [&](const Manifest& manifest) {
      visit(manifest);
      progress(done, resources.size(), ++objects);
    });
    if (!failure.empty()) {
      ++failed;
      unchecked.push_back({resource.apiVersion + ' ' + resource.kind, failure});
    }
    progress(++done, resources.size(), objects);
  }
  if (failed == resources.size()) {
    throw InputError("nothing could be listed" + (unchecked.empty() ? "" : ": " + unchecked.back().why));
  }
}

}  // namespace ownerguard
