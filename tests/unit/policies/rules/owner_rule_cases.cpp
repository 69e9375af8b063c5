#include "tests/unit/policies/rules/rule_cases.h"

namespace ownerguard::test {
namespace {

using enum Mode;
using Action = std::function<Result(Scenario&)>;

const Object kDependent;
const Object kA = configMap("a");
const Object kB = configMap("b");
const Object kGone = configMap("gone");
const Object kRole{.apiVersion = "rbac.authorization.k8s.io/v1", .kind = "ClusterRole", .name = "role", .ns = ""};
const Object kDeployment{.apiVersion = "apps/v1", .kind = "Deployment"};

// In all of these, kA, kB and kRole exist.
Action changing(const Object& object, const Owners& before, const Owners& after, const std::string& subresource = "") {
  return [=](Scenario& scenario) {
    scenario.cluster.objects = {kA, kB, kRole, object.ownedBy(before)};
    return scenario.update(object.ownedBy(before), object.ownedBy(after), subresource);
  };
}

Action changing(const Owners& before, const Owners& after) { return changing(kDependent, before, after); }

Action creating(const Owners& owners, const Object& object = kDependent) {
  return [=](Scenario& scenario) {
    scenario.cluster.objects = {kA, kB, kRole};
    return scenario.create(object.ownedBy(owners));
  };
}

OwnerReference altered(OwnerReference owner, std::string OwnerReference::* field, std::string value) {
  owner.*field = std::move(value);
  return owner;
}

// The dependent comes to be owned by the first of a chain of objects, whose last it owns.
Action closingChainOf(int length) {
  return [length](Scenario& scenario) {
    OwnerReference next = kDependent.asOwner();
    for (int link = 0; link < length; ++link) {
      next = scenario.add(configMap("link-" + std::to_string(link)).ownedBy({next})).asOwner();
    }
    return scenario.update(kDependent, kDependent.ownedBy({next}));
  };
}

const OwnerReference kUnserved{"example.com/v1", "Unserved", "x", "uid-x"};

// A write that brings a reference to an owner which is being deleted.
std::function<Result(Scenario&)> underDeletion(const std::string& finalizer, bool isUpdate, const Owners& others = {}) {
  return [=](Scenario& scenario) {
    Object going = database("going");
    going.terminating = true;
    going.metadata = R"("finalizers":[")" + finalizer + "\"]";
    scenario.cluster.objects = {kA, going};
    Owners owners = others;
    owners.push_back(going.asController());
    return isUpdate ? scenario.update(kDependent.ownedBy(others), kDependent.ownedBy(owners))
                    : scenario.create(kDependent.ownedBy(owners));
  };
}

}  // namespace

std::vector<RuleCase> ownerRuleCases() {
  const Owners two{kA.asController(), kB.asController()};
  return {
      {"two-controllers", "two controllers", deny, creating(two), R"(ConfigMap "a", ConfigMap "b")"},
      {"two-controllers", "through a built-in kind's /status", deny, changing(kDeployment, {}, two, "status")},
      {"two-controllers", "through a custom resource's /status", off, changing(database(), {}, two, "status")},
      {"two-controllers", "through a Pod's /status", off, changing({.kind = "Pod"}, {}, two, "status")},
      {"two-controllers", "identical references, which get merged", off,
       changing({}, {kA.asController(), kA.asController()})},
      {"two-controllers", "a controller and an owner", off, creating({kA.asController(), kB.asOwner()})},
      {"two-controllers", "a stale write, which is owed a 409", off,
       [two](Scenario& scenario) { return scenario.update({.resourceVersion = "9"}, kDependent.ownedBy(two)); }},

      {"no-controller", "owners only", audit, creating({kA.asOwner(), kB.asOwner()})},
      {"no-controller", "the controller is demoted", audit, changing({kA.asController()}, {kA.asOwner()})},
      {"no-controller", "no owners", off, changing({kA.asController()}, {})},
      {"no-controller", "orphaning beside another owner", off,
       changing({kA.asController(), kB.asOwner()}, {kB.asOwner()})},
      {"no-controller", "a stored fault", off, changing({kA.asOwner()}, {kA.asOwner(), kB.asOwner()})},

      {"owner-missing", "a wrong name", deny, creating({kGone.asController()}), "does not exist in namespace db"},
      {"owner-missing", "an old UID", deny, creating({altered(kA.asOwner(), &OwnerReference::uid, "old")}),
       "another UID"},
      {"owner-missing", "a wrong kind", deny, creating({altered(kA.asOwner(), &OwnerReference::kind, "Secret")})},
      {"owner-missing", "another namespace", deny, creating({kA.asOwner()}, {.ns = "other"})},
      {"owner-missing", "a changed name under the same UID", deny,
       changing({kA.asOwner()}, {altered(kA.asOwner(), &OwnerReference::name, "x")})},
      {"owner-missing", "through a built-in kind's /status", deny,
       changing(kDeployment, {}, {kGone.asOwner()}, "status")},
      {"owner-missing", "beside a live owner", warn, changing({kA.asOwner()}, {kA.asOwner(), kGone.asOwner()})},
      {"owner-missing", "beside an owner that is never resolved", warn, creating({kUnserved, kGone.asOwner()})},
      {"owner-missing", "beside an owner that cannot be read", warn,
       [](Scenario& scenario) {
         scenario.cluster.unreadableKinds = {"Database"};
         return scenario.create(kDependent.ownedBy({database().asOwner(), kGone.asOwner()}));
       }},
      {"owner-missing", "an owner that cannot be read", off,
       [](Scenario& scenario) {
         scenario.cluster.unreadableKinds = {"ConfigMap"};
         return scenario.create(kDependent.ownedBy({kGone.asOwner()}));
       }},
      {"owner-missing", "an owner that is being deleted", off,
       [](Scenario& scenario) {
         return scenario.create(kDependent.ownedBy({scenario.add({.name = "x", .terminating = true}).asOwner()}));
       }},
      {"owner-missing", "a cluster-scoped owner", off, creating({kRole.asController()})},
      {"owner-missing", "a stored dead reference", off, changing({kGone.asOwner(), kA.asOwner()}, {kGone.asOwner()})},
      {"owner-missing", "a flag on a stored dead reference", off, changing({kGone.asOwner()}, {kGone.asController()})},
      {"owner-missing", "through a custom resource's /status", off,
       changing(database(), {}, {kGone.asOwner()}, "status")},

      {"owner-kind-unknown", "a kind", warn, creating({kUnserved}), "example.com/v1 Unserved"},
      {"owner-kind-unknown", "a version", warn, creating({altered(kA.asOwner(), &OwnerReference::apiVersion, "v0")})},
      {"owner-kind-unknown", "a stored fault", off, changing({kUnserved}, {kUnserved, kA.asOwner()})},

      {"owner-scope", "a namespaced owner of a ClusterRole", warn, creating({kA.asOwner()}, kRole)},
      {"owner-scope", "a namespaced owner of a Namespace", warn,
       creating({kA.asOwner()}, {.kind = "Namespace", .name = "db"})},
      {"owner-scope", "a cluster-scoped owner of a Namespace", off,
       creating({kRole.asOwner()}, {.kind = "Namespace", .name = "db"})},

      {"owner-duplicate", "one UID with different flags", warn, creating({kA.asController(), kA.asOwner()})},
      {"owner-duplicate", "identical references", off, creating({kA.asOwner(), kA.asOwner()})},
      {"owner-duplicate", "a stored fault", off,
       changing({kA.asController(), kA.asOwner()}, {kA.asController(), kA.asOwner(), kB.asOwner()})},

      {"owner-terminating", "a new child under a foreground deletion", warn, underDeletion("foregroundDeletion", false),
       "may never go"},
      {"owner-terminating", "a reference put back during an orphaning", warn, underDeletion("orphan", true)},
      {"owner-terminating", "a new child of an owner that is finalizing", off,
       underDeletion("example.com/backup", false)},
      {"owner-terminating", "another owner lives", off, underDeletion("foregroundDeletion", true, {kA.asOwner()})},
      {"owner-terminating", "a live owner", off, changing({}, {kA.asController()})},

      {"owner-self", "its own UID", deny, changing({}, {kDependent.asController()})},
      {"owner-self", "a namesake of another kind", off, changing({}, {database("dependent").asOwner()})},
      {"owner-self", "a stored fault", off, changing({kDependent.asOwner()}, {kDependent.asOwner(), kA.asOwner()})},

      {"owner-cycle", "of two", warn, closingChainOf(1), "link-0"},
      {"owner-cycle", "of nine", warn, closingChainOf(8), "link-7"},
      {"owner-cycle", "longer than the walk", off, closingChainOf(9)},
      {"owner-cycle", "of one, which is owner-self", off, closingChainOf(0)},
      {"owner-cycle", "among other objects", off,
       [](Scenario& scenario) {
         scenario.cluster.objects = {kA.ownedBy({kB.asOwner()}), kB.ownedBy({kA.asOwner()})};
         return scenario.update(kDependent, kDependent.ownedBy({kA.asOwner()}));
       }},

      {"controller-takeover", "from a live controller", audit, changing({kA.asController()}, {kB.asController()})},
      {"controller-takeover", "from one that is gone", off, changing({kGone.asController()}, {kB.asController()})},
      {"controller-takeover", "from one that was recreated", off,
       changing({altered(kA.asController(), &OwnerReference::uid, "old")}, {kA.asController()})},
      {"controller-takeover", "adoption", off, changing({}, {kB.asController()})},
  };
}

}  // namespace ownerguard::test
