#include <fmt/format.h>

#include "tests/unit/policies/rules/rule_cases.h"

namespace ownerguard::test {
namespace {

using Send = std::function<Result(Scenario&)>;

const Object kClaim = Object{.kind = "PersistentVolumeClaim", .name = "data"}.with(
    R"("spec":{"volumeName":"pv","resources":{"requests":{"storage":"1536Mi"}}})");
const Object kOwned = kClaim.ownedBy({database().asController()});
const Object kNamespace{.kind = "Namespace", .name = "db", .ns = ""};
const Object kPod = Object{.kind = "Pod", .name = "db-0"}.with(
    R"("spec":{"volumes":[{"persistentVolumeClaim":{"claimName":"data"}}]})");

Object marked(const Object& object, const std::string& value = "true") { return object.labelled(kProtectLabel, value); }

Object volume(const std::string& policy) {
  return Object{.kind = "PersistentVolume", .name = "pv", .ns = ""}.with(
      R"("spec":{"persistentVolumeReclaimPolicy":")" + policy + "\"}");
}

Send deleting(const Object& target, const std::vector<Object>& others = {}, const std::string& options = "{}") {
  return [=](Scenario& scenario) {
    std::ranges::copy(others, std::back_inserter(scenario.cluster.objects));
    scenario.options = options;
    return scenario.remove(scenario.add(target));
  };
}

Send updating(const Object& stored, const Object& sent, const std::vector<Object>& others = {}) {
  return [=](Scenario& scenario) {
    scenario.cluster.objects = others;
    return scenario.update(stored, sent);
  };
}

Object boundTo(const Object& claim, const std::string& policy = "Delete") {
  return volume("").with(fmt::format(
      R"("spec":{{"persistentVolumeReclaimPolicy":"{}","claimRef":{{"namespace":"db","name":"{}","uid":"{}"}}}})",
      policy, claim.name, claim.uid()));
}

Object statefulSet(int replicas, const std::string& whenScaled = "Delete") {
  return Object{.apiVersion = "apps/v1", .kind = "StatefulSet", .name = "db"}.with(
      fmt::format(R"("spec":{{"replicas":{},"persistentVolumeClaimRetentionPolicy":{{"whenScaled":"{}"}},)"
                  R"("volumeClaimTemplates":[{{"metadata":{{"name":"data"}}}}]}})",
                  replicas, whenScaled));
}

Object named(Object object, std::string name) {
  object.name = std::move(name);
  return object;
}

Object keptFor(Object object, const std::string& duration) {
  object.metadata = fmt::format(R"("annotations":{{"{}":"{}"}})", kKeepForAnnotation, duration);
  return object;
}

// In a cluster that has the trash's gate.
Send gated(const Send& send, Mode mode = Mode::warn) {
  return [=](Scenario& scenario) {
    const Object gate{.apiVersion = "admissionregistration.k8s.io/v1", .name = kGateName, .ns = ""};
    for (const GroupKind& kind : {kGatePolicyKind, kGateBindingKind}) {
      scenario.cluster.objects.emplace_back(gate.with(R"("spec":{"validationActions":["Deny"]})")).kind = kind.kind;
    }
    scenario.setMode("delete-loses-data", mode);
    return send(scenario);
  };
}

Object going(Object object) {
  object.terminating = true;
  return object;
}

}  // namespace

std::vector<RuleCase> deleteRuleCases() {
  using enum Mode;
  const Object other = database("other");
  const Object shared = kClaim.ownedBy({database().asController(), other.asOwner()});
  const Object scratch = kClaim.ownedBy({kPod.asController()});
  const Object tenant{.apiVersion = "example.com/v1", .kind = "ClusterTenant", .name = "acme", .ns = ""};
  const std::string orphan = R"({"propagationPolicy":"Orphan"})";
  const Object second = named(kClaim, "data-db-1");
  const Object pending = kClaim.with(R"("status":{"phase":"Pending"})");
  const Object admissionPolicy{
      .apiVersion = "admissionregistration.k8s.io/v1", .kind = "ValidatingAdmissionPolicy", .ns = ""};
  return {
      {"protected", "a scale-down", deny, updating(statefulSet(2), statefulSet(1), {marked(second)}), "whenScaled"},
      {"protected", "a policy that comes while the Pod is still there", deny,
       updating(statefulSet(1, "Retain"), statefulSet(1), {marked(second), named(kPod, "db-1")})},
      {"protected", "a policy that comes after the Pod has gone", off,
       updating(statefulSet(1, "Retain"), statefulSet(1), {marked(second)})},
      {"protected", "a scale-down that retains", off,
       updating(statefulSet(2), statefulSet(1, "Retain"), {marked(second)})},
      {"protected", "a scale-down that stops above the claim", off,
       updating(statefulSet(3), statefulSet(2), {marked(second)})},
      {"protected", "a scale-down beside claims of like names", off,
       updating(statefulSet(2), statefulSet(0),
                {marked(named(kClaim, "data-db-01")), marked(named(kClaim, "data-db-2-1"))})},
      {"protected", "its volume's deletion", deny, deleting(boundTo(kClaim, "Retain"), {marked(kClaim)})},
      {"protected", "its volume passes to another claim", deny,
       updating(boundTo(kClaim), boundTo(second), {marked(kClaim)}), "spec.claimRef"},
      {"protected", "its volume is given back to it", off,
       updating(boundTo(second), boundTo(kClaim), {marked(kClaim)})},
      {"protected", "a claim in a Namespace with a mistyped value", deny,
       deleting(kClaim, {marked(kNamespace, "volume")})},
      {"protected", "a claim that a Pod owns too", deny,
       deleting(kClaim.ownedBy({database().asController(), kPod.asOwner()}), {marked(kNamespace, "volumes")})},
      {"protected", "a claim that waits for a volume", off, deleting(pending, {marked(kNamespace, "volumes")})},
      {"protected", "a claim that names another's labelled volume", off, deleting(kClaim, {marked(boundTo(second))})},
      {"protected", "the object itself, under a mistyped value", deny, deleting(marked(kClaim, "ture"))},
      {"protected", "its owner", deny, deleting(database(), {marked(kOwned)}),
       R"(Database "orders" -> PersistentVolumeClaim "data")"},
      {"protected", "its owner, while the other is going", deny, deleting(database(), {marked(shared), going(other)})},
      {"protected", "orphaning its Namespace", deny, deleting(kNamespace, {marked(kClaim)}, orphan)},
      {"protected", "its Namespace's owner, who learns no name", deny,
       deleting(tenant, {kNamespace.ownedBy({tenant.asController()}), marked(kClaim)}),
       R"(Namespace "db" -> a PersistentVolumeClaim.)"},
      {"protected", "a claim in a Namespace labelled volumes", deny, deleting(kClaim, {marked(kNamespace, "volumes")})},
      {"protected", "the claim of a labelled volume", deny, deleting(kClaim, {marked(volume("Delete"))}), "Retain"},
      {"protected", "the claim of a labelled volume that is retained", off,
       deleting(kClaim, {marked(volume("Retain"))})},
      {"protected", "a claim in a Namespace that only protects itself", off, deleting(kClaim, {marked(kNamespace)})},
      {"protected", "a claim that is released", off,
       deleting(marked(kClaim, "false"), {marked(kNamespace, "volumes")})},
      {"protected", "a scratch claim", off, deleting(kPod, {scratch, marked(kNamespace, "volumes")})},
      {"protected", "a Pod with a copied label", off, deleting(marked(kPod.ownedBy({other.asController()})), {other})},
      {"protected", "Endpoints", off, deleting(marked({.kind = "Endpoints"}))},
      {"protected", "orphaning its owner", off, deleting(database(), {marked(kOwned)}, orphan)},
      {"protected", "one of two owners", off, deleting(database(), {marked(shared), other})},
      {"protected", "beside a claim that is held", off, deleting(other, {marked(kOwned)})},
      {"protected", "the owner of a claim that is going anyway", off, deleting(database(), {going(marked(kOwned))})},

      {"delete-loses-data", "the owner of a bound claim", warn, deleting(database(), {kOwned, volume("Delete")}),
       R"(1 bound claim (1.5Gi: "data"))"},
      {"delete-loses-data", "a mounted claim", warn, deleting(kClaim, {kPod}), R"(mounted by 1 Pod ("db-0"))"},
      {"delete-loses-data", "a scale-down", warn, updating(statefulSet(2), statefulSet(1), {second, boundTo(second)}),
       "on this scale-down"},
      {"delete-loses-data", "a bound volume", warn, deleting(boundTo(kClaim), {kClaim})},
      {"delete-loses-data", "a volume whose claim is going", off, deleting(boundTo(kClaim), {going(kClaim)})},
      {"delete-loses-data", "a retained volume passes to another claim", off,
       updating(boundTo(kClaim), boundTo(second, "Retain"), {kClaim})},
      {"delete-loses-data", "a mounted claim that waits for a volume", off, deleting(pending, {kPod})},
      {"delete-loses-data", "a delete that is refused", off, deleting(database(), {marked(kOwned), volume("Delete")})},
      {"delete-loses-data", "a claim whose Pod is going", off, deleting(kClaim, {going(kPod), volume("Delete")})},
      {"delete-loses-data", "a retained volume", off, deleting(database(), {kOwned, volume("Retain")})},
      {"delete-loses-data", "a claim that was never bound", off, deleting(database(), {kOwned.with(R"("spec":{})")})},
      {"delete-loses-data", "a scratch claim", off, deleting(kPod, {scratch, volume("Delete")})},

      {"delete-loses-data", "a claim whose disk the trash keeps", warn, gated(deleting(kClaim, {volume("Delete")})),
       "To undo that: ownerguard trash restore data -n db"},
      {"delete-loses-data", "the same, which it never refuses", warn, gated(deleting(kClaim, {volume("Delete")}), deny),
       "To undo that"},
      {"delete-loses-data", "its owner, which it still refuses", deny,
       gated(deleting(database(), {kOwned, volume("Delete")}), deny), "whose disk the trash keeps until"},
      {"delete-loses-data", "a mounted claim that the trash keeps", warn,
       gated(deleting(kClaim, {kPod, volume("Delete")})), "none runs, and the trash keeps"},
      {"delete-loses-data", "the owner of a claim that skips the trash", warn,
       gated(deleting(database(), {keptFor(kOwned, "0"), volume("Delete")})), "with the data"},
      {"delete-loses-data", "a claim that skips the trash", off,
       gated(deleting(keptFor(kClaim, "0"), {volume("Delete")}))},
      {"delete-loses-data", "a retained claim beside the trash", off, gated(deleting(kClaim, {volume("Retain")}))},

      {"keep-for-ineffective", "days", warn, updating(kClaim, keptFor(kClaim, "7d")), "no duration"},
      {"keep-for-ineffective", "more than the limit", warn, updating(kNamespace, keptFor(kNamespace, "721h")),
       "at most 720h"},
      {"keep-for-ineffective", "on a volume", warn, updating(volume("Delete"), keptFor(volume("Delete"), "1h"))},
      {"keep-for-ineffective", "the limit", off, updating(kClaim, keptFor(kClaim, "720h"))},
      {"keep-for-ineffective", "a bad value that stays", off,
       updating(keptFor(kClaim, "7d"), marked(keptFor(kClaim, "7d")))},
      {"keep-for-ineffective", "on what an operator may copy it from", off,
       updating(database(), keptFor(database(), "1h"))},

      {"protection-ineffective", "true on a Namespace with a claim", warn,
       updating(kNamespace, marked(kNamespace), {kClaim}), "leaves out 1 claim"},
      {"protection-ineffective", "an admission policy", warn, updating(admissionPolicy, marked(admissionPolicy))},
      {"protection-ineffective", "volumes on a Namespace", off,
       updating(kNamespace, marked(kNamespace, "volumes"), {kClaim})},
      {"protection-ineffective", "a claim that has a controller", off, updating(kOwned, marked(kOwned))},

      {"protection-ended", "the label says false", warn, updating(marked(kClaim), marked(kClaim, "false"))},
      {"protection-ended", "while the collector waits", warn, updating(marked(kOwned), marked(kOwned, "false")),
       "has been waiting"},
      {"protection-ended", "a Namespace stops protecting its claims", warn,
       updating(marked(kNamespace, "volumes"), marked(kNamespace))},
      {"protection-ended", "a label on a terminating object", warn, updating(going(kClaim), marked(going(kClaim))),
       "too late"},
      {"protection-ended", "another value still protects it", off,
       updating(marked(kClaim), marked(kClaim, "yes"), {marked(kNamespace, "volumes")})},
      {"protection-ended", "the label is dropped and put back", off, updating(marked(kClaim), kClaim)},
      {"protection-ended", "the label comes", off, updating(kClaim, marked(kClaim))},
      {"protection-ended", "nothing protected it", off, updating(kClaim, marked(kClaim, "false"))},
  };
}

}  // namespace ownerguard::test
