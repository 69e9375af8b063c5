#include "server/offline/impact.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "server/cli/commands.h"
#include "server/cli/common.h"
#include "server/offline/live_cluster.h"

namespace ownerguard {
namespace {

KnownKind chooseKind(const std::vector<KnownKind>& kinds, const std::string& text) {
  std::vector<KnownKind> called;
  std::ranges::copy_if(kinds, std::back_inserter(called), [&](const KnownKind& kind) { return kind.isCalled(text); });
  if (called.empty()) {
    throw InputError("there is no kind called " + inQuotes(text));
  }
  // kubectl prefers Kubernetes' own kinds too. Between two others, a guess could describe the wrong deletion.
  if (called.size() > 1 && !matchesAny(builtInGroups(), called.front().name.group)) {
    throw InputError(fmt::format("{} is ambiguous; write {}.{} or {}.{}", inQuotes(text), called[0].plural,
                                 called[0].name.group, called[1].plural, called[1].name.group));
  }
  return called.front();
}

KnownKind asKnownKind(const ApiResource& resource) {
  const OwnerReference self{resource.apiVersion};
  return {{std::string(self.group()), resource.kind}, {std::string(self.version())}, resource.answer.namespaced,
          resource.answer.hasStatusSubresource,       resource.answer.plural,        resource.shortNames};
}

// Lists what a deletion of the kind can reach, and returns the kind.
KnownKind sweepFor(LiveCluster& cluster, const std::string& kindName, const std::string& ns, const ManifestVisitor& add,
                   std::vector<Unchecked>& unchecked) {
  const std::vector<ApiResource> resources = cluster.resources(unchecked);
  std::vector<KnownKind> kinds;
  std::ranges::transform(resources, std::back_inserter(kinds), asKnownKind);
  KnownKind kind = chooseKind(kinds, kindName);
  // A namespaced object has dependents only in its namespace, but their volumes are cluster-scoped.
  cluster.sweep(
      resources,
      {kind.namespaced ? ns : "",
       [](const ApiResource& resource) { return impactReadsWhole(resource.apiVersion, resource.kind); }, Progress()},
      add, unchecked);
  const auto volumes = std::ranges::find(resources, "PersistentVolume", &ApiResource::kind);
  if (kind.namespaced && volumes != resources.end()) {
    if (const std::string failure = cluster.list(*volumes, "", false, add); !failure.empty()) {
      unchecked.push_back({"v1 PersistentVolume", failure});
    }
  }
  return kind;
}

}  // namespace

int impact(const ImpactFlags& flags) {
  const std::size_t slash = flags.target.find('/');
  if (slash == std::string::npos) {
    throw InputError(inQuotes(flags.target) + " is not KIND/NAME, such as deploy/web");
  }
  const std::string kindName = flags.target.substr(0, slash);
  const std::string name = flags.target.substr(slash + 1);
  const auto cluster = flags.dumps.empty() ? std::make_unique<LiveCluster>(loadAccess(flags.cluster)) : nullptr;
  const std::string contextNamespace = cluster ? cluster->defaultNamespace() : "default";
  const std::string ns = flags.cluster.ns.empty() ? contextNamespace : flags.cluster.ns;

  Inventory inventory(Inventory::Coverage::seenKinds, cluster.get());
  const auto add = [&](const Manifest& manifest) {
    inventory.add(manifest, impactReadsWhole(manifest.apiVersion, manifest.kind));
  };
  for (const std::string& dump : flags.dumps) {
    readManifests(dump, add);
  }
  std::vector<Unchecked> unchecked;
  const KnownKind kind =
      cluster ? sweepFor(*cluster, kindName, ns, add, unchecked) : chooseKind(inventory.kinds().all(), kindName);
  if (!cluster) {
    unchecked.push_back({"kinds that are not in the dump", "their objects may be deleted too"});
  }
  const Inventory::Entry* const root = inventory.entry(kind.name, kind.namespaced ? ns : "", name);
  if (root == nullptr) {
    printUnchecked(std::cerr, cluster ? unchecked : std::vector<Unchecked>());
    throw InputError(fmt::format("{} {} was not found{}", kind.name.kind, inQuotes(name),
                                 kind.namespaced ? " in namespace " + ns : ""));
  }
  const std::map<std::string, Cascade> cascades{{"background", Cascade::background},
                                                {"foreground", Cascade::foreground},
                                                {"orphan", Cascade::orphan},
                                                {"default", defaultCascade(root->object)}};
  const Cascade cascade = cascades.at(flags.cascade);
  const Impact result = impactOf(*root, cascade, inventory);
  if (flags.output == "json") {
    printJson(std::cout, result, unchecked);
  } else if (flags.output == "dot") {
    printDot(std::cout, result);
    printUnchecked(std::cerr, unchecked);
  } else {
    printTree(std::cout, result, cascade);
    if (cascade == Cascade::background && cascades.at("default") == Cascade::orphan) {
      std::cout << "That is what kubectl asks for. A client that names no policy orphans the dependents: see "
                   "--cascade=default.\n";
    }
    printUnchecked(std::cout, unchecked);
  }
  return exitCodeAfter(cluster.get(), 0);
}

}  // namespace ownerguard
