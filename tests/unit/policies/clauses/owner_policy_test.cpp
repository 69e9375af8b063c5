#include <doctest/doctest.h>

#include "tests/unit/scenario.h"

namespace ownerguard::test {
namespace {

const Object kOld{.apiVersion = "example.com/v1", .kind = "Old", .name = "dependent"};
const Object kNew{.apiVersion = "example.com/v1", .kind = "New", .name = "dependent"};
const Object kOther = configMap("other");
const Object kMatching = Object().labelled("guarded", "yes");

const std::string kForbid = "forbid: [{group: example.com, kind: Old}]";
const std::string kReplace =
    R"(forbid: [{group: example.com, kind: Old, as: controller, replaceWith: {group: example.com, kind: New, name: "{metadata.name}"}}])";
const std::string kRequired = R"(required: {group: example.com, kind: New, name: "{metadata.name}"})";
const std::string kSupersedes =
    R"(supersedes: {group: example.com, kind: New, name: "{metadata.name}", over: {group: example.com, kind: Old}})";

std::string policy(const std::string& name, const std::string& clause, const std::string& spec) {
  return "---\n{apiVersion: ownerguard.dev/v1, kind: OwnerPolicy, metadata: {name: " + name + "}, spec: {" + spec +
         R"(, rules: [{match: {kinds: [{group: "", kind: ConfigMap}], selector: {matchLabels: {guarded: "yes"}}}, )" +
         clause + "}]}}\n";
}

// kOld, kNew and kOther exist, in that order.
Scenario under(const std::string& clause, const std::string& spec = "mode: deny, repair: true") {
  Scenario scenario{.policies = policy("p", clause, spec)};
  scenario.cluster.objects = {kOld, kNew, kOther};
  scenario.setMode("no-controller", Mode::off);
  return scenario;
}

TEST_CASE("onlyOwners judges every owner, and a wildcard stands for a group or for all") {
  const Object mixed = kMatching.ownedBy({kOld.asController(), kOther.asOwner()});
  const auto verdict = [](const std::string& clause, const Object& object) {
    return under(clause, "mode: deny").create(object).summary();
  };
  CHECK(verdict("onlyOwners: [{group: example.com, kind: Old}]", mixed) == "p:deny");
  CHECK(verdict(R"(onlyOwners: [{group: example.com, kind: "*"}, {group: "", kind: ConfigMap}])", mixed).empty());
  CHECK(verdict("onlyOwners: [{group: example.com, kind: Old}]", kMatching).empty());
  CHECK(verdict(R"(forbid: [{group: other.io, kind: "*"}])", mixed).empty());
  CHECK(under(R"(forbid: [{group: example.com, kind: "*"}])").create(mixed).owners == Owners{kOther.asOwner()});
  CHECK(under(R"(forbid: [{group: "*", kind: "*"}])").create(mixed).owners.empty());
}

TEST_CASE("required with no name takes any owner of the kind, and has no repair") {
  Scenario controlled = under("required: {group: example.com, kind: New}", "mode: deny");
  CHECK(controlled.create(kMatching).summary() == "p:deny");
  CHECK(controlled.create(kMatching.ownedBy({kOld.asController(), kNew.asOwner()})).summary() == "p:deny");
  CHECK(controlled.create(kMatching.ownedBy({kNew.asController()})).summary().empty());
  CHECK(controlled.update(kMatching, kMatching.labelled("a", "b")).summary().empty());
  Scenario owned = under("required: {group: example.com, kind: New, controller: false}", "mode: deny");
  CHECK(owned.create(kMatching.ownedBy({kOld.asController(), kNew.asOwner()})).summary().empty());
  CHECK(
      contains(errorOf([] { under("required: {group: example.com, kind: New}").create(kMatching); }), "has a repair"));
}

TEST_CASE("an owner that need not control is added beside the controller") {
  Scenario scenario = under(R"(required: {group: example.com, kind: New, name: dependent, controller: false})");
  CHECK(scenario.create(kMatching.ownedBy({kOld.asController()})).owners ==
        Owners{kOld.asController(), kNew.asOwner()});
  CHECK(scenario.create(kMatching.ownedBy({kNew.asController()})).summary().empty());
}

TEST_CASE("of one controller that is named twice, the reference that the write brings stays") {
  OwnerReference upgraded = kOld.asController();
  upgraded.apiVersion = "example.com/v2";
  const Object stored = Object().ownedBy({kOld.asController()});
  const auto send = [&](Scenario scenario, const OwnerReference& brought) {
    return scenario.update(stored, Object().ownedBy({brought, kOld.asController()}));
  };
  CHECK(send(under(kForbid), upgraded).owners == Owners{upgraded});
  OwnerReference misnamed = upgraded;
  misnamed.name = "nobody";
  CHECK(send(under(kForbid), misnamed).summary() == "two-controllers:deny");
  CHECK(send(under(kForbid), kNew.asController()).summary() == "two-controllers:deny");
  Scenario off = under(kForbid);
  off.setRepair("owner-duplicate", false);
  CHECK(send(off, upgraded).summary() == "two-controllers:deny");
  Scenario strict = under(kForbid);
  strict.settings.strict = true;
  CHECK(send(strict, upgraded).summary() == "two-controllers:deny");
}

TEST_CASE("a forbidden controller is replaced in its place, without blockOwnerDeletion") {
  OwnerReference blocking = kOld.asController();
  blocking.blockOwnerDeletion = true;
  const Result result = under(kReplace).create(kMatching.ownedBy({blocking, kOther.asOwner()}));
  CHECK(result.summary() == "p:repair");
  CHECK(result.owners == Owners{kNew.asController(), kOther.asOwner()});
}

TEST_CASE("a replacement that is already an owner is promoted") {
  CHECK(under(kReplace).create(kMatching.ownedBy({kOld.asController(), kOther.asOwner(), kNew.asOwner()})).owners ==
        Owners{kOther.asOwner(), kNew.asController()});
}

TEST_CASE("there is no replacement where a permitted controller remains") {
  CHECK(under(kReplace).create(kMatching.ownedBy({kOld.asController(), kOther.asController()})).owners ==
        Owners{kOther.asController()});
}

TEST_CASE("a kind in lower case is forbidden too, and a plain owner is not where only control is") {
  OwnerReference lower = kOld.asController();
  lower.kind = "old";
  CHECK(under(kReplace).create(kMatching.ownedBy({lower})).summary() == "p:repair");
  CHECK(under(kReplace).create(kMatching.ownedBy({kOld.asOwner()})).summary().empty());
}

TEST_CASE("a replacement must exist and not be going") {
  Scenario scenario = under(kReplace);
  scenario.cluster.objects[1].terminating = true;
  CHECK(contains(scenario.create(kMatching.ownedBy({kOld.asController()})).messages(), "is being deleted"));
  scenario.cluster.objects = {kOld};
  CHECK(scenario.create(kMatching.ownedBy({kOld.asController()})).summary() == "p:deny");
  CHECK(scenario.create(kMatching.ownedBy({kOld.asController(), kNew.asController()})).summary() ==
        "two-controllers:deny p:deny");
}

TEST_CASE("a repair that cannot be decided allows the write") {
  Scenario scenario = under(kReplace);
  scenario.cluster.unreadableKinds = {"New"};
  const Result result = scenario.create(kMatching.ownedBy({kOld.asController()}));
  CHECK(result.summary() == "p:warn");
  CHECK(result.owners == Owners{kOld.asController()});
}

TEST_CASE("a repair never leaves only owners that are dead or going") {
  Scenario scenario = under(kForbid);
  const Object sent = kMatching.ownedBy({kOld.asController(), kOther.asOwner()});
  CHECK(scenario.create(sent).owners == Owners{kOther.asOwner()});
  scenario.cluster.objects[2].terminating = true;
  CHECK(scenario.create(sent).summary() == "p:deny");
  scenario.cluster.objects.pop_back();
  CHECK(scenario.create(sent).owners == sent.owners);
}

TEST_CASE("a forbidden reference is judged when the write brings it or makes the object match") {
  const Object stored = kMatching.ownedBy({kOld.asController()});
  CHECK(under(kForbid).update(Object().ownedBy(stored.owners), stored).owners.empty());
  CHECK(under(kForbid).update(stored, stored.labelled("a", "b")).summary().empty());
  CHECK(under(kForbid).create(Object().ownedBy(stored.owners)).summary().empty());
}

TEST_CASE("a policy reports in its mode where its repair is off") {
  const Object sent = kMatching.ownedBy({kOld.asController()});
  CHECK(under(kForbid, "mode: audit").create(sent).summary() == "p:audit");
  CHECK(under(kForbid + ", warnOnly: true", "mode: deny").create(sent).summary() == "p:warn");
  CHECK(under(kForbid, "mode: off, repair: true").create(sent).owners == sent.owners);
  CHECK(under(kForbid, "mode: deny, exempt: {users: [oper*]}").create(sent).summary().empty());
  CHECK(contains(
      under(kForbid + R"(, message: "Ask {{ops}} about {metadata.name}")", "mode: warn").create(sent).messages(),
      "must not own this ConfigMap. Ask {ops} about dependent"));
}

TEST_CASE("observing reports a repair once, and strict settings deny in its place") {
  const Object sent = kMatching.ownedBy({kOld.asController()});
  Scenario scenario = under(kReplace);
  scenario.settings.observe = true;
  const Result observed = scenario.create(sent);
  CHECK(observed.summary() == "p:warn");
  CHECK(contains(observed.messages(), "would have removed"));
  CHECK(observed.owners == sent.owners);
  scenario.settings = {.strict = true};
  CHECK(scenario.create(sent).summary() == "p:deny");
}

TEST_CASE("a required controller adopts only on the write that makes the object match") {
  Scenario scenario = under(kRequired, "repair: true");
  CHECK(scenario.create(kMatching).owners == Owners{kNew.asController()});
  CHECK(scenario.update({}, kMatching).owners == Owners{kNew.asController()});
  CHECK(scenario.update(kMatching, kMatching.labelled("a", "b")).summary().empty());
  CHECK(scenario.update(kMatching.ownedBy({kNew.asController()}), kMatching).summary().empty());
  CHECK(scenario.update(Object().ownedBy({kNew.asOwner()}), kMatching).summary().empty());
  CHECK(scenario.create(kMatching.ownedBy({kOther.asController()})).summary().empty());
}

TEST_CASE("a required controller is silent while it is absent, going, unreadable or a dependent of the object") {
  Scenario scenario = under(kRequired, "mode: deny, repair: true");
  SUBCASE("absent") { scenario.cluster.objects.clear(); }
  SUBCASE("going") { scenario.cluster.objects[1].terminating = true; }
  SUBCASE("unreadable") { scenario.cluster.unreadableKinds = {"New"}; }
  SUBCASE("a dependent") { scenario.cluster.objects[1].owners = {kMatching.asOwner()}; }
  CHECK(scenario.update({}, kMatching).summary().empty());
}

TEST_CASE("a repair that the write can do without needs the permission to delete, on UPDATE only") {
  for (const Presence answer : {Presence::absent, Presence::unknown}) {
    Scenario optional = under(kRequired, "repair: true");
    optional.cluster.mayDelete = answer;
    CHECK(optional.update({}, kMatching).summary() == "p:warn");
    CHECK(optional.create(kMatching).summary() == "p:repair");
    Scenario needed = under(kForbid);
    needed.cluster.mayDelete = answer;
    CHECK(needed.update(Object().ownedBy({kOld.asOwner()}), kMatching.ownedBy({kOld.asOwner()})).summary() ==
          "p:repair");
  }
}

TEST_CASE("no policy adopts what another forbids") {
  Scenario scenario = under(kRequired);
  scenario.policies += policy("q", "forbid: [{group: example.com, kind: New}]", "mode: deny, repair: true");
  CHECK(scenario.create(kMatching).summary().empty());
}

TEST_CASE("an owner that has been superseded adopts nothing") {
  Scenario scenario = under(kSupersedes);
  scenario.policies += policy("q", R"(required: {group: example.com, kind: Old, name: dependent})", "repair: true");
  CHECK(scenario.update(Object().ownedBy({kNew.asController()}), kMatching).owners.empty());
}

TEST_CASE("a superseding owner takes over on any write once it exists, and never hands back") {
  Scenario scenario = under(kSupersedes, "repair: true");
  const Object before = kMatching.ownedBy({kOld.asController()});
  const Object after = kMatching.ownedBy({kNew.asController()});
  const Result handedOver = scenario.update(before, before.labelled("a", "b"));
  CHECK(handedOver.summary() == "p:repair");
  CHECK(handedOver.owners == after.owners);
  CHECK(scenario.update(after, before).owners == after.owners);

  scenario.cluster.mayDelete = Presence::absent;
  CHECK(scenario.update(before, before.labelled("a", "b")).summary().empty());
  scenario.cluster.objects = {kOld};
  CHECK(scenario.create(before).summary().empty());
}

TEST_CASE("only the listed kinds may control") {
  Scenario scenario = under("onlyControllers: [{group: example.com, kind: New}]", "mode: deny");
  CHECK(scenario.create(kMatching.ownedBy({kOld.asController()})).summary() == "p:deny");
  CHECK(scenario.create(kMatching.ownedBy({kNew.asController(), kOld.asOwner()})).summary().empty());
}

TEST_CASE("a handover that a policy names is no takeover, in that direction") {
  Scenario scenario = under(
      "allowHandover: {from: {group: example.com, kind: Old}, to: {group: example.com, kind: New}}", "mode: warn");
  const Object before = kMatching.ownedBy({kOld.asController()});
  const Object after = kMatching.ownedBy({kNew.asController()});
  CHECK(scenario.update(before, after).summary().empty());
  CHECK(scenario.update(after, before).summary() == "controller-takeover:audit");
}

TEST_CASE("no repair closes a cycle, however long") {
  for (const std::string& clause : {kRequired, kReplace, kSupersedes}) {
    INFO(clause);
    Scenario scenario = under(clause);
    const Object sent = clause == kRequired ? kMatching : kMatching.ownedBy({kOld.asController()});
    CHECK(scenario.update(Object(), sent).summary() == "p:repair");
    scenario.cluster.objects = {kOld, kNew.ownedBy({kOther.asController()}),
                                kOther.ownedBy({kMatching.asController()})};
    CHECK(scenario.update(Object(), sent).owners == sent.owners);
    scenario.cluster.unreadableKinds = {"ConfigMap"};
    CHECK(scenario.update(Object(), sent).owners == sent.owners);
  }
}

TEST_CASE("a DELETE is guarded only if the dependent would go with it") {
  Scenario scenario = under(R"(guardDelete: {group: "", kind: Secret})");
  Object coOwner = kOld;
  const auto deleting = [&] {
    scenario.cluster.objects = {kMatching, coOwner,
                                Object{.kind = "Secret"}.ownedBy({kMatching.asController(), kOld.asOwner()})};
    return scenario.remove(kMatching);
  };
  scenario.policies = policy("p", R"(guardDelete: {group: "", kind: Secret})", "mode: deny");
  CHECK(deleting().summary().empty());
  coOwner.terminating = true;
  CHECK(deleting().summary() == "p:deny");
  coOwner = kOld.ownedBy({kMatching.asController()});
  CHECK(deleting().summary() == "p:deny");
  scenario.cluster.unreadableKinds = {"Old"};
  CHECK(deleting().summary().empty());
  CHECK(contains(deleting().remarks.at(0), "ownerguard p: this write went unchecked"));
}

TEST_CASE("a policy lowers a rule for what it matches, unless it only audits or the settings chose the mode") {
  const Owners dead{configMap("gone").asController()};
  Scenario scenario = under("lower: {owner-missing: audit}", "mode: warn");
  CHECK(scenario.create(kMatching.ownedBy(dead)).summary() == "owner-missing:audit");
  CHECK(scenario.create(Object().ownedBy(dead)).summary() == "owner-missing:deny");
  scenario.setMode("owner-missing", Mode::deny);
  CHECK(scenario.create(kMatching.ownedBy(dead)).summary() == "owner-missing:deny");
  CHECK(under("lower: {owner-missing: audit}", "mode: audit").create(kMatching.ownedBy(dead)).summary() ==
        "owner-missing:deny");
}

TEST_CASE("the writer is told of a lookup with no answer only where a denial hung on it") {
  Scenario scenario = under(kForbid);
  scenario.cluster.unreadableKinds = {"New"};
  CHECK(scenario.create(Object().ownedBy({kNew.asController()})).remarks.size() == 1);
  CHECK(scenario.create(Object().ownedBy({kNew.asController(), kOther.asOwner()})).remarks.empty());
  scenario.setMode("owner-missing", Mode::warn);
  CHECK(scenario.create(Object().ownedBy({kNew.asController()})).remarks.empty());
}

TEST_CASE("a user's policy replaces the built-in one of its name, and may not repeat another's") {
  const Rulebook rulebook({}, withPacks(policy("cluster-api-bootstrap-secret", kForbid, "mode: warn")));
  CHECK(std::ranges::none_of(rulebook.rulesFor({"", "Secret"}).all(), [](const BoundRule& bound) {
    return bound.policy->name == "cluster-api-bootstrap-secret";
  }));
  CHECK(rulebook.policies().size() == withPacks().size());
  Scenario twice{.policies = policy("p", kForbid, "mode: warn") + policy("p", kForbid, "mode: warn")};
  CHECK(errorOf([&] { twice.create({}); }) == R"(test.yaml:4: policy "p" is already defined at test.yaml:2)");
}

}  // namespace
}  // namespace ownerguard::test
