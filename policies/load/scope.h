#pragma once

#include <string>
#include <vector>

#include "policies/load/policy.h"
#include "policies/model/write.h"

namespace ownerguard {

struct GroupResource {
  std::string group;
  std::string plural;
  std::string origin;  // The file and line that name it.
};

// Which writes are judged at all. The engine applies it, and registration has the API server apply it too.
struct Scope {
  std::vector<std::string> apiGroups{};  // Empty for all.
  std::vector<std::string> exemptNamespaces{};
  Exemption exemptWriters{};
  std::vector<GroupResource> resources{};  // Empty for all.

  // These two add what no setting can bring into scope.
  std::vector<std::string> allExemptNamespaces() const;
  Exemption allExemptWriters() const;

  bool hasGroup(const std::string& group) const;
  // An empty plural is one that is not known, as in a dry run with no CRD. It may be any of its group.
  bool hasResource(const std::string& group, const std::string& plural) const;
  // For its namespace or its kind, whoever writes it.
  bool exempts(const GroupKind& kind, const std::string& ns, const std::string& name) const;
  bool contains(const Write& write) const;
};

// A cluster cannot elect leaders, report or run nodes without these.
const std::vector<GroupKind>& exemptKinds();

// Every controller's user on a cluster without per-controller credentials. The garbage collector and the namespace
// controller are among them, and neither create nor scale, so only those writes of this user are judged.
inline constexpr std::string_view kSharedControllerUser = "system:kube-controller-manager";

// The scheduler and Kubernetes' own controllers. Other service accounts in kube-system are anyone's operators.
const std::vector<std::string>& kubernetesControllers();

// Built-in rules trust Kubernetes' controllers, except when they write claims, as a StatefulSet copies references from
// its templates; and when they scale, as an autoscaler knows nothing of what that deletes.
bool isTrustedByBuiltInRules(const Write& write);

}  // namespace ownerguard
