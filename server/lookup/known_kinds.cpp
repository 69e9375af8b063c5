#include "server/lookup/known_kinds.h"

#include <algorithm>
#include <array>
#include <sstream>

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

KnownKind readDefinition(Value definition) {
  const Value spec = definition["spec"];
  KnownKind kind{.name = kindDefinedBy(definition),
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

// Kubernetes' common kinds. `version` is the only one that 1.30 and later serve, or "" where there are several.
struct Family {
  const char* group;
  const char* version;
  bool namespaced;
  bool hasStatus;
  const char* kinds;  // Each followed by its short names.
};

constexpr std::array kFamilies{
    Family{"", "v1", true, false,
           "ConfigMap cm Endpoints ep Event ev LimitRange limits PodTemplate Secret ServiceAccount sa"},
    Family{"", "v1", true, true,
           "PersistentVolumeClaim pvc Pod po ReplicationController rc ResourceQuota quota Service svc"},
    Family{"", "v1", false, true, "Namespace ns Node no PersistentVolume pv"},
    Family{"apps", "v1", true, false, "ControllerRevision"},
    Family{"apps", "v1", true, true, "DaemonSet ds Deployment deploy ReplicaSet rs StatefulSet sts"},
    Family{"batch", "v1", true, true, "CronJob cj Job"},
    Family{"admissionregistration.k8s.io", "", false, false,
           "MutatingWebhookConfiguration ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration"},
    Family{"admissionregistration.k8s.io", "", false, true, "ValidatingAdmissionPolicy"},
    Family{"apiextensions.k8s.io", "v1", false, true, "CustomResourceDefinition crd crds"},
    Family{"apiregistration.k8s.io", "v1", false, true, "APIService"},
    Family{"autoscaling", "", true, true, "HorizontalPodAutoscaler hpa"},
    Family{"certificates.k8s.io", "v1", false, true, "CertificateSigningRequest csr"},
    Family{"flowcontrol.apiserver.k8s.io", "", false, true, "FlowSchema PriorityLevelConfiguration"},
    Family{"networking.k8s.io", "v1", true, true, "Ingress ing"},
    Family{"networking.k8s.io", "v1", false, false, "IngressClass"},
    Family{"networking.k8s.io", "v1", true, false, "NetworkPolicy netpol"},
    Family{"node.k8s.io", "v1", false, false, "RuntimeClass"},
    Family{"policy", "v1", true, true, "PodDisruptionBudget pdb"},
    Family{"rbac.authorization.k8s.io", "v1", false, false, "ClusterRole ClusterRoleBinding"},
    Family{"rbac.authorization.k8s.io", "v1", true, false, "Role RoleBinding"},
    Family{"scheduling.k8s.io", "v1", false, false, "PriorityClass pc"},
    Family{"storage.k8s.io", "v1", false, false, "CSIDriver CSINode StorageClass sc"},
    Family{"storage.k8s.io", "v1", false, true, "VolumeAttachment"},
};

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

KnownKinds::KnownKinds() {
  for (const auto& [group, version, namespaced, hasStatus, kinds] : kFamilies) {
    std::istringstream words(kinds);
    for (std::string word; words >> word;) {
      if (word == lowerCase(word)) {
        kinds_.back().shortNames.push_back(word);
      } else {
        kinds_.push_back({{group, word},
                          std::vector<std::string>(*version == '\0' ? 0 : 1, version),
                          namespaced,
                          hasStatus,
                          guessPlural(word)});
      }
    }
  }
}

void KnownKinds::learnFrom(const GroupKind& name, Value object, bool isStored) {
  if (name == kDefinitionKind && object["spec"]["names"].isMap()) {
    std::erase_if(kinds_, [&](const KnownKind& kind) { return kind.name == kindDefinedBy(object); });
    kinds_.push_back(readDefinition(object));
  }
  if (find(name.group, name.kind) == nullptr) {
    // People leave the namespace out of a manifest, but a cluster never does.
    const Value metadata = object["metadata"];
    const bool isClusterScoped = !metadata["namespace"].isSet() &&
                                 (isStored || (metadata["uid"].isSet() && metadata["resourceVersion"].isSet()));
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
