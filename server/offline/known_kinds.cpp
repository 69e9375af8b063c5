#include "server/offline/known_kinds.h"

#include <algorithm>

#include "base/text.h"

namespace ownerguard {
namespace {

std::string guessPlural(const std::string& kind) {
  const std::string singular = lowerCase(kind);
  if (singular.ends_with('y') && singular.find_last_of("aeiou") + 2 != singular.size()) {
    return singular.substr(0, singular.size() - 1) + "ies";
  }
  return singular + (singular.ends_with("ts") ? "" : singular.ends_with('s') ? "es" : "s");
}

const std::vector<std::string> kStatusless{"ConfigMap",
                                           "Endpoints",
                                           "Event",
                                           "LimitRange",
                                           "PodTemplate",
                                           "Secret",
                                           "ServiceAccount",
                                           "ControllerRevision",
                                           "MutatingWebhookConfiguration",
                                           "ValidatingAdmissionPolicyBinding",
                                           "ValidatingWebhookConfiguration",
                                           "IngressClass",
                                           "NetworkPolicy",
                                           "RuntimeClass",
                                           "ClusterRole",
                                           "ClusterRoleBinding",
                                           "Role",
                                           "RoleBinding",
                                           "PriorityClass",
                                           "CSIDriver",
                                           "CSINode",
                                           "StorageClass"};

// `version` is the only one that Kubernetes 1.30 and later serve, or "" where there are several.
KnownKind namespaced(const char* group, const std::string& version, const std::string& kind,
                     std::vector<std::string> shortNames = {}) {
  return {{group, kind},
          version.empty() ? std::vector<std::string>() : std::vector{version},
          true,
          !matchesAny(kStatusless, kind),
          guessPlural(kind),
          std::move(shortNames)};
}

KnownKind clusterScoped(const char* group, const std::string& version, const std::string& kind,
                        std::vector<std::string> shortNames = {}) {
  KnownKind known = namespaced(group, version, kind, std::move(shortNames));
  known.namespaced = false;
  return known;
}

std::vector<KnownKind> commonKinds() {
  return {
      namespaced("", "v1", "ConfigMap", {"cm"}),
      namespaced("", "v1", "Endpoints", {"ep"}),
      namespaced("", "v1", "Event", {"ev"}),
      namespaced("", "v1", "LimitRange", {"limits"}),
      clusterScoped("", "v1", "Namespace", {"ns"}),
      clusterScoped("", "v1", "Node", {"no"}),
      clusterScoped("", "v1", "PersistentVolume", {"pv"}),
      namespaced("", "v1", "PersistentVolumeClaim", {"pvc"}),
      namespaced("", "v1", "Pod", {"po"}),
      namespaced("", "v1", "PodTemplate"),
      namespaced("", "v1", "ReplicationController", {"rc"}),
      namespaced("", "v1", "ResourceQuota", {"quota"}),
      namespaced("", "v1", "Secret"),
      namespaced("", "v1", "Service", {"svc"}),
      namespaced("", "v1", "ServiceAccount", {"sa"}),
      namespaced("apps", "v1", "ControllerRevision"),
      namespaced("apps", "v1", "DaemonSet", {"ds"}),
      namespaced("apps", "v1", "Deployment", {"deploy"}),
      namespaced("apps", "v1", "ReplicaSet", {"rs"}),
      namespaced("apps", "v1", "StatefulSet", {"sts"}),
      namespaced("batch", "v1", "CronJob", {"cj"}),
      namespaced("batch", "v1", "Job"),
      clusterScoped("admissionregistration.k8s.io", "", "MutatingWebhookConfiguration"),
      clusterScoped("admissionregistration.k8s.io", "", "ValidatingAdmissionPolicy"),
      clusterScoped("admissionregistration.k8s.io", "", "ValidatingAdmissionPolicyBinding"),
      clusterScoped("admissionregistration.k8s.io", "", "ValidatingWebhookConfiguration"),
      clusterScoped("apiextensions.k8s.io", "v1", "CustomResourceDefinition", {"crd", "crds"}),
      clusterScoped("apiregistration.k8s.io", "v1", "APIService"),
      namespaced("autoscaling", "", "HorizontalPodAutoscaler", {"hpa"}),
      clusterScoped("certificates.k8s.io", "v1", "CertificateSigningRequest", {"csr"}),
      clusterScoped("flowcontrol.apiserver.k8s.io", "", "FlowSchema"),
      clusterScoped("flowcontrol.apiserver.k8s.io", "", "PriorityLevelConfiguration"),
      namespaced("networking.k8s.io", "v1", "Ingress", {"ing"}),
      clusterScoped("networking.k8s.io", "v1", "IngressClass"),
      namespaced("networking.k8s.io", "v1", "NetworkPolicy", {"netpol"}),
      clusterScoped("node.k8s.io", "v1", "RuntimeClass"),
      namespaced("policy", "v1", "PodDisruptionBudget", {"pdb"}),
      clusterScoped("rbac.authorization.k8s.io", "v1", "ClusterRole"),
      clusterScoped("rbac.authorization.k8s.io", "v1", "ClusterRoleBinding"),
      namespaced("rbac.authorization.k8s.io", "v1", "Role"),
      namespaced("rbac.authorization.k8s.io", "v1", "RoleBinding"),
      clusterScoped("scheduling.k8s.io", "v1", "PriorityClass", {"pc"}),
      clusterScoped("storage.k8s.io", "v1", "CSIDriver"),
      clusterScoped("storage.k8s.io", "v1", "CSINode"),
      clusterScoped("storage.k8s.io", "v1", "StorageClass", {"sc"}),
      clusterScoped("storage.k8s.io", "v1", "VolumeAttachment"),
  };
}

}  // namespace

// `extensions` has none left.
bool isFullyKnown(const std::string& group) { return matchesAny({"", "apps", "batch", "extensions"}, group); }

bool KnownKind::isCalled(std::string_view text) const {
  const std::string lowered = lowerCase(text);
  const std::string word = lowered.substr(0, lowered.find('.'));
  const std::string qualifier = lowered.substr(word.size());
  const auto isVersionAndGroup = [&](const std::string& version) {
    return qualifier == '.' + version + '.' + name.group;
  };
  return (word == lowerCase(name.kind) || word == plural || matchesAny(shortNames, word)) &&
         (qualifier.empty() || qualifier == '.' + name.group || std::ranges::any_of(versions, isVersionAndGroup));
}

std::optional<KnownKind> definedKind(const Manifest& manifest) {
  if (manifest.kind != "CustomResourceDefinition" || !manifest.object["spec"]["names"].isMap()) {
    return {};
  }
  const Value spec = manifest.object["spec"];
  KnownKind kind{.name = {spec["group"].string(), spec["names"]["kind"].string()},
                 .namespaced = spec["scope"].text() != "Cluster",
                 .hasStatusSubresource = false,
                 .plural = spec["names"]["plural"].string(),
                 .shortNames = spec["names"]["shortNames"].strings()};
  for (const Value version : spec["versions"].items()) {
    if (version["served"].boolean().value_or(false)) {
      kind.versions.push_back(version["name"].string());
      kind.hasStatusSubresource = kind.hasStatusSubresource || version["subresources"]["status"].isMap();
    }
  }
  return kind;
}

KnownKinds::KnownKinds() : kinds_(commonKinds()) {}

void KnownKinds::learnFrom(const Manifest& manifest, bool isStored) {
  if (auto defined = definedKind(manifest)) {
    std::erase_if(kinds_, [&](const KnownKind& kind) { return kind.name == defined->name; });
    kinds_.push_back(std::move(*defined));
  }
  const GroupKind name = manifest.groupKind();
  if (find(name.group, name.kind) == nullptr) {
    // People leave the namespace out of a manifest, but a cluster never does.
    const bool isClusterScoped =
        !manifest.metadata()["namespace"].isSet() &&
        (isStored || (manifest.metadata()["uid"].isSet() && manifest.metadata()["resourceVersion"].isSet()));
    kinds_.push_back(
        {.name = name, .namespaced = !isClusterScoped, .plural = guessPlural(name.kind), .isGuessed = true});
  }
}

const KnownKind* KnownKinds::find(std::string_view group, std::string_view kind) const {
  const auto found = std::ranges::find_if(kinds_, [&](const KnownKind& known) {
    return known.name.group == group && known.name.kind.size() == kind.size() &&
           (known.name.kind == kind || lowerCase(known.name.kind) == kind);
  });
  return found == kinds_.end() ? nullptr : &*found;
}

KindAnswer KnownKinds::answer(const KindQuery& query) const {
  const KnownKind* kind = find(query.group, query.kind);
  // The garbage collector resolves `SecretList` too, and finds no such owner.
  if (kind == nullptr && query.kind.ends_with("List")) {
    kind = find(query.group, query.kind.substr(0, query.kind.rfind("List")));
  }
  if (kind == nullptr) {
    return {isFullyKnown(query.group) ? Presence::absent : Presence::unknown, "no object of this kind was given"};
  }
  if (!query.version.empty() && !kind->versions.empty() && !matchesAny(kind->versions, query.version)) {
    return {Presence::absent};
  }
  return {Presence::present, "", kind->namespaced, kind->hasStatusSubresource, kind->isGuessed ? "" : kind->plural,
          kind->name.kind};
}

}  // namespace ownerguard
