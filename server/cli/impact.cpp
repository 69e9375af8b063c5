#include "server/tools/impact/impact.h"

#include <algorithm>
#include <map>

#include "server/cli/commands.h"
#include "server/cli/common.h"
#include "server/input/live_cluster.h"
#include "server/input/object_name.h"

namespace ownerguard {
namespace {

// Lists what a deletion of the kind can reach, and returns the kind.
KnownKind sweepFor(LiveCluster& cluster, const ObjectName& target, const std::string& ns, ImpactInventory& inventory,
                   std::vector<Unchecked>& unchecked) {
  const std::vector<ApiResource> resources = cluster.resources(unchecked);
  KnownKind kind = target.chooseKind(resources);
  const ManifestVisitor add = std::bind_front(&ImpactInventory::add, &inventory);
  const auto readsWhole = [&](const ApiResource& resource) {
    return inventory.readsWhole(OwnerReference{resource.apiVersion, resource.kind}.groupKind());
  };

  // A namespaced object has dependents only in its namespace, but their volumes are cluster-scoped.
  cluster.sweep(resources, {kind.namespaced ? ns : "", readsWhole, Progress()}, add, unchecked);
  const auto volumes = std::ranges::find(resources, "PersistentVolume", &ApiResource::kind);
  if (kind.namespaced && volumes != resources.end()) {
    if (const std::string failure = cluster.list(*volumes, "", false, add); !failure.empty()) {
      unchecked.push_back({"v1 PersistentVolume", failure});
    }
  }
  return kind;
}

}  // namespace

int impact(const ImpactFlags& flags, const SettingsFlags& settings) {
  const ObjectName target = ObjectName::parse(flags.target);
  const Setup setup(settings, flags.cluster, flags.dumps.empty());
  const auto& rulebook = setup.rulebook;
  const auto& cluster = setup.cluster;
  const std::string ns = namespaceFor(flags.cluster, cluster.get());

  ImpactInventory inventory(*rulebook, cluster.get());
  std::vector<Unchecked> unchecked;
  for (const std::string& dump : flags.dumps) {
    readDump(dump, std::bind_front(&ImpactInventory::add, &inventory), &unchecked);
  }
  const KnownKind kind = cluster ? sweepFor(*cluster, target, ns, inventory, unchecked)
                                 : target.chooseKind(inventory.objects.kinds().all());
  if (!cluster) {
    unchecked.push_back({"kinds that are not in the dump", "their objects may be deleted too"});
  }
  const Inventory::Entry* const root = inventory.objects.entry(kind.name, kind.namespaced ? ns : "", target.name);
  if (root == nullptr) {
    printUnchecked(std::cerr, cluster ? unchecked : std::vector<Unchecked>());
    target.failAsMissing(kind, ns);
  }

  const std::map<std::string, Cascade> cascades{{"background", Cascade::background},
                                                {"foreground", Cascade::foreground},
                                                {"orphan", Cascade::orphan},
                                                {"default", defaultCascade(root->object)}};
  const Cascade cascade = cascadeOf(root->object, cascades.at(flags.cascade));
  const Impact result = inventory.impactOf(*root, cascade);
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
    if (cascade != cascades.at(flags.cascade)) {
      std::cout << "Kubernetes ignores --cascade for a CRD.\n";
    }
    printUnchecked(std::cout, unchecked);
  }
  return exitCodeAfter(cluster.get(), 0);
}

}  // namespace ownerguard
