#include "policies/load/scope.h"

#include <algorithm>

#include "base/text.h"

namespace ownerguard {
namespace {

std::string systemAccount(std::string_view name) { return "system:serviceaccount:kube-system:" + std::string(name); }

}  // namespace

std::vector<std::string> Scope::allExemptNamespaces() const {
  std::vector<std::string> namespaces = exemptNamespaces;
  if (!matchesAny(namespaces, "kube-system")) {
    namespaces.insert(namespaces.begin(), "kube-system");
  }
  return namespaces;
}

Exemption Scope::allExemptWriters() const {
  Exemption all = exemptWriters;
  all.users.insert(all.users.begin(),
                   {systemAccount("generic-garbage-collector"), systemAccount("namespace-controller")});
  all.groups.insert(all.groups.begin(), "system:nodes");
  return all;
}

bool Scope::hasGroup(const std::string& group) const { return apiGroups.empty() || matchesAny(apiGroups, group); }

bool Scope::hasResource(const std::string& group, const std::string& plural) const {
  const auto isThis = [&](const GroupResource& resource) {
    return resource.group == group && (plural.empty() || resource.plural == plural);
  };
  return hasGroup(group) && (resources.empty() || std::ranges::any_of(resources, isThis));
}

bool Scope::exempts(const GroupKind& kind, const std::string& ns, const std::string& name) const {
  // A namespace selector applies to the Namespace object as it does to its contents.
  const std::string& home = kind == kNamespaceKind ? name : ns;
  return home == "kube-system" || (!home.empty() && matchesAny(exemptNamespaces, home)) ||
         std::ranges::count(exemptKinds(), kind) > 0;
}

bool Scope::contains(const Write& write) const {
  static const Exemption kAlwaysExempt = Scope().allExemptWriters();
  const bool exempt =
      exempts(write.kind, write.ns, write.name) || kAlwaysExempt.covers(write.user) ||
      exemptWriters.covers(write.user) ||
      (write.user.name == kSharedControllerUser && write.operation != Operation::create && !write.scalesStatefulSet());
  return !exempt && hasResource(write.kind.group, write.resource) &&
         (write.subresource.empty() || write.subresource == "status" || write.scalesStatefulSet());
}

const std::vector<GroupKind>& exemptKinds() {
  static const std::vector<GroupKind> kinds{
      {"", "Event"}, {"", "Node"}, {"coordination.k8s.io", "Lease"}, {"events.k8s.io", "Event"}};
  return kinds;
}

const std::vector<std::string>& kubernetesControllers() {
  static const std::vector<std::string> users = [] {
    std::vector<std::string> names{"system:kube-scheduler", std::string(kSharedControllerUser)};
    for (const std::string_view account : {
             "attachdetach-controller",
             "certificate-controller",
             "clusterrole-aggregation-controller",
             "cronjob-controller",
             "daemon-set-controller",
             "deployment-controller",
             "device-taint-eviction-controller",
             "disruption-controller",
             "endpoint-controller",
             "endpointslice-controller",
             "endpointslicemirroring-controller",
             "ephemeral-volume-controller",
             "expand-controller",
             "horizontal-pod-autoscaler",
             "job-controller",
             "legacy-service-account-token-cleaner",
             "node-controller",
             "persistent-volume-binder",
             "pod-garbage-collector",
             "pv-protection-controller",
             "pvc-protection-controller",
             "replicaset-controller",
             "replication-controller",
             "resource-claim-controller",
             "resourcequota-controller",
             "root-ca-cert-publisher",
             "route-controller",
             "selinux-warning-controller",
             "service-account-controller",
             "service-cidrs-controller",
             "service-controller",
             "statefulset-controller",
             "ttl-after-finished-controller",
             "ttl-controller",
             "validatingadmissionpolicy-status-controller",
             "volumeattributesclass-protection-controller",
         }) {
      names.push_back(systemAccount(account));
    }
    return names;
  }();
  return users;
}

bool isTrustedByBuiltInRules(const Write& write) {
  return (!write.isVolumeClaim() || write.operation == Operation::remove) && !write.scalesStatefulSet() &&
         std::ranges::count(kubernetesControllers(), write.user.name) > 0;
}

}  // namespace ownerguard
