#include <doctest/doctest.h>

#include "tests/unit/scenario.h"

namespace ownerguard::test {
namespace {

const Object kOrphan = Object().ownedBy({configMap("gone").asController()});
const Object kLeaking = Object().ownedBy({{"example.com/v1", "Unserved", "x", "uid-x", true}});

TEST_CASE("every mode can be set, and the last setting wins") {
  Scenario scenario;
  for (const auto& [mode, expected] : {std::pair{Mode::off, ""},
                                       {Mode::audit, "owner-missing:audit"},
                                       {Mode::warn, "owner-missing:warn"},
                                       {Mode::deny, "owner-missing:deny"}}) {
    scenario.setMode("owner-missing", mode);
    CHECK(scenario.create(kOrphan).summary() == expected);
  }
}

TEST_CASE("observing turns a denial into a warning that says so") {
  Scenario scenario{.settings = {.observe = true}};
  const Result result = scenario.create(kOrphan);
  CHECK(result.summary() == "owner-missing:warn");
  CHECK(contains(result.messages(), "would deny"));
}

TEST_CASE("strict settings deny every warning and leave audits alone") {
  Scenario scenario{.settings = {.strict = true}};
  const Object live = scenario.add(configMap("live"));
  CHECK(scenario.create(kLeaking).summary() == "owner-kind-unknown:deny");
  CHECK(scenario.create(Object().ownedBy({live.asController(), configMap("gone").asOwner()})).summary() ==
        "owner-missing:deny");
  CHECK(scenario.create(Object().ownedBy({live.asOwner()})).summary() == "no-controller:audit");
}

TEST_CASE("a review with a newer version than oldObject is allowed in silence") {
  CHECK(Scenario().update({.resourceVersion = "6"}, kOrphan).summary().empty());
}

TEST_CASE("nothing holds up the removal of a terminating object") {
  Scenario scenario{.settings = {.strict = true}};
  const Object stored{.metadata = R"("finalizers":["a","b"])", .terminating = true};
  Object sent = stored.ownedBy(kOrphan.owners);
  CHECK(scenario.update(stored, sent).summary() == "owner-missing:warn");
  sent.metadata = R"("finalizers":["b"])";
  CHECK(scenario.update(stored, sent).summary().empty());
}

TEST_CASE("dropping a live object's finalizer does not excuse a dead owner") {
  CHECK(Scenario().update({.metadata = R"("finalizers":["a"])"}, kOrphan).summary() == "owner-missing:deny");
}

TEST_CASE("Kubernetes' own writers are exempt, and its controllers only away from volumes") {
  const std::string system = "system:serviceaccount:kube-system:";
  const auto judged = [](const std::string& user, const std::string& kind, bool create = true) {
    Object object = kOrphan;
    object.kind = kind;
    Scenario scenario{.user = user};
    return !(create ? scenario.create(object) : scenario.update(object.ownedBy({}), object)).findings.empty();
  };
  CHECK_FALSE(judged(system + "generic-garbage-collector", "PersistentVolumeClaim"));
  CHECK_FALSE(judged(system + "namespace-controller", "PersistentVolumeClaim"));
  CHECK_FALSE(judged(system + "statefulset-controller", "Pod"));
  CHECK_FALSE(judged("system:kube-scheduler", "Pod"));
  CHECK_FALSE(judged("system:kube-controller-manager", "PersistentVolumeClaim", false));
  CHECK(judged("system:kube-controller-manager", "PersistentVolumeClaim"));
  CHECK(judged(system + "statefulset-controller", "PersistentVolumeClaim"));
  CHECK(judged(system + "some-vendor-controller", "Pod"));
  CHECK_FALSE(judged("operator", "Node"));
  CHECK(Scenario{.group = "system:nodes"}.create(kOrphan).summary().empty());
}

TEST_CASE("the settings exempt namespaces, writers and API groups") {
  const auto judged = [](Scope scope) {
    return !Scenario{.settings = {.scope = std::move(scope)}}.create(kOrphan).findings.empty();
  };
  CHECK_FALSE(judged({.exemptNamespaces = {"d*"}}));
  CHECK(judged({.exemptNamespaces = {"d"}}));
  CHECK_FALSE(judged({.exemptWriters = {.users = {"operator"}}}));
  CHECK_FALSE(judged({.exemptWriters = {.groups = {"system:auth*"}}}));
  CHECK_FALSE(judged({.apiGroups = {"apps"}}));
  CHECK(judged({.apiGroups = {"apps", ""}}));
}

TEST_CASE("only a volume's owners need a fresh read, and each is read once") {
  for (const auto& [kind, freshness] :
       {std::pair{"ConfigMap", Freshness::cached}, {"PersistentVolumeClaim", Freshness::fresh}}) {
    Scenario scenario;
    scenario.create(Object{.kind = kind}.ownedBy(kOrphan.owners));
    REQUIRE(scenario.cluster.asked.size() == 1);
    CHECK(scenario.cluster.asked.front().freshness == freshness);
  }
}

TEST_CASE("settings that name nothing are refused with the nearest name") {
  Scenario scenario;
  scenario.setMode("owner-mising", Mode::off);
  CHECK(errorOf([&] { scenario.create({}); }) ==
        R"(test: no rule or policy is named "owner-mising"; the nearest is "owner-missing")");
  scenario.settings = {};
  scenario.setRepair("owner-self", true);
  CHECK(errorOf([&] { scenario.create({}); }) == "test: owner-self has no repair");
}

TEST_CASE("a restore user's dead references are stripped, and nobody else's") {
  Scenario scenario{.settings = {.restoreUsers = {"velero"}}, .user = "velero"};
  const OwnerReference live = scenario.add(configMap("live")).asOwner();
  CHECK(scenario.create(kOrphan).summary() == "owner-missing:repair");
  CHECK(scenario.create(Object().ownedBy({kOrphan.owners[0], live})).owners == Owners{live});
  CHECK(scenario.create(kLeaking).owners == kLeaking.owners);

  SUBCASE("another user") { scenario.user = "operator"; }
  SUBCASE("the repair is off") { scenario.setRepair("owner-missing", false); }
  SUBCASE("strict settings") { scenario.settings.strict = true; }
  CHECK(scenario.create(kOrphan).summary() == "owner-missing:deny");
}

TEST_CASE("stripping for a restore needs a named user, and an answer") {
  Scenario scenario;
  scenario.setRepair("owner-missing", true);
  CHECK(contains(errorOf([&] { scenario.create(kOrphan); }), "named users only"));
  scenario.settings.restoreUsers = {"oper*"};
  scenario.cluster.unreadableKinds = {"ConfigMap"};
  CHECK(scenario.create(kOrphan).owners == kOrphan.owners);
}

}  // namespace
}  // namespace ownerguard::test
