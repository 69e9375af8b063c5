#include "policies/model/write.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace ownerguard {
namespace {

bool isBuiltIn(const GroupKind& kind) { return matchesAny(builtInGroups(), kind.group); }

}  // namespace

bool isKubernetesCollector(std::string_view user) {
  return user == "system:serviceaccount:kube-system:generic-garbage-collector" ||
         user == "system:serviceaccount:kube-system:namespace-controller" || user == "system:kube-controller-manager";
}

bool Exemption::covers(const User& user) const {
  return matchesAny(users, user.name) ||
         std::ranges::any_of(user.groups, [&](const std::string& group) { return matchesAny(groups, group); });
}

std::string Write::apiVersion() const { return kind.group.empty() ? version : kind.group + '/' + version; }

std::string_view Write::uid() const { return (oldObject.isSet() ? oldObject : object)["metadata"]["uid"].text(); }

bool Write::isVolumeClaim() const { return kind.group.empty() && kind.kind == "PersistentVolumeClaim"; }

bool Write::canChangeOwners() const {
  if (operation == Operation::remove || origin == Origin::storage) {
    return operation != Operation::remove && subresource.empty();
  }
  // On /status the API server drops a custom resource's metadata, and restores a Pod's references.
  return subresource.empty() || (subresource == "status" && isBuiltIn(kind) && kind != GroupKind{"", "Pod"});
}

bool Write::canChangeLabels() const {
  return operation != Operation::remove && (subresource.empty() || (subresource == "status" && isBuiltIn(kind)));
}

bool Write::mayWriteStatus() const {
  // Every built-in kind that stores a status has the subresource.
  return operation != Operation::remove &&
         (subresource == "status" || (subresource.empty() && !isBuiltIn(kind) && origin != Origin::storage));
}

bool Write::isTerminating() const { return oldObject["metadata"]["deletionTimestamp"].isSet(); }

bool Write::removesFinalizer() const {
  std::set<std::string_view> kept;
  for (const Value finalizer : subject()["metadata"]["finalizers"].items()) {
    kept.insert(finalizer.text());
  }
  return std::ranges::any_of(oldObject["metadata"]["finalizers"].items(),
                             [&](Value finalizer) { return !kept.contains(finalizer.text()); });
}

std::optional<Cascade> Write::requestedCascade() const {
  if (const auto orphan = options["orphanDependents"].boolean()) {
    return *orphan ? Cascade::orphan : Cascade::background;
  }
  const std::string_view policy = options["propagationPolicy"].text();
  if (policy == "Orphan" || policy == "Foreground") {
    return policy == "Orphan" ? Cascade::orphan : Cascade::foreground;
  }
  return policy.empty() ? std::nullopt : std::optional(Cascade::background);
}

VersionOrder versionOrder(const Write& write) {
  if (write.operation != Operation::update) {
    return VersionOrder::same;
  }
  const std::string_view sentText = write.object["metadata"]["resourceVersion"].text();
  if (sentText.empty() || sentText == "0") {
    return VersionOrder::missing;
  }
  const auto sent = parseInteger(sentText);
  const auto stored = parseInteger(write.oldObject["metadata"]["resourceVersion"].text());
  if (!sent || !stored || *sent < 0 || *stored < 0) {
    return VersionOrder::unknown;
  }
  if (*sent == *stored) {
    return VersionOrder::same;
  }
  return *sent < *stored ? VersionOrder::older : VersionOrder::newer;
}

const std::vector<std::string>& builtInGroups() {
  static const std::vector<std::string> groups{
      "",
      "admissionregistration.k8s.io",
      "apiextensions.k8s.io",
      "apiregistration.k8s.io",
      "apps",
      "authentication.k8s.io",
      "authorization.k8s.io",
      "autoscaling",
      "batch",
      "certificates.k8s.io",
      "coordination.k8s.io",
      "discovery.k8s.io",
      "events.k8s.io",
      "flowcontrol.apiserver.k8s.io",
      "internal.apiserver.k8s.io",
      "networking.k8s.io",
      "node.k8s.io",
      "policy",
      "rbac.authorization.k8s.io",
      "resource.k8s.io",
      "scheduling.k8s.io",
      "storage.k8s.io",
      "storagemigration.k8s.io",
  };
  return groups;
}

}  // namespace ownerguard
