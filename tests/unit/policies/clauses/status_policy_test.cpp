#include <doctest/doctest.h>

#include "tests/unit/scenario.h"

namespace ownerguard::test {
namespace {

Scenario underStatusPolicy(const std::string& clause, const std::string& when = "", const std::string& mode = "deny") {
  return {.policies = "{apiVersion: ownerguard.dev/v1, kind: StatusPolicy, metadata: {name: p}, spec: {mode: " + mode +
                      ", rules: [{match: {kinds: [{group: example.com, kind: Database}]" +
                      (when.empty() ? "" : ", when: [" + when + ']') + "}, " + clause + "}]}}"};
}

const std::string kDone = "{path: status.phase, equals: Done}";

TEST_CASE("a requirement is reported by the write that breaks it or brings the object under it") {
  Scenario scenario =
      underStatusPolicy("require: [{path: status.ready, default: 0, atLeast: {path: status.size}}]", kDone);
  const Result broken =
      scenario.writeStatus(R"({"phase":"Done","ready":3,"size":3})", R"({"phase":"Done","ready":"2","size":3})");
  CHECK(broken.summary() == "p:deny");
  CHECK(contains(broken.messages(), R"(status.ready is "2", but must be at least 3. Kubernetes)"));
  CHECK(scenario.writeStatus(R"({"phase":"Busy","size":3})", R"({"phase":"Done","size":3})").summary() == "p:deny");
  CHECK(scenario.writeStatus(R"({"phase":"Done","size":3})", R"({"phase":"Done","size":4})").summary().empty());
  CHECK(scenario.writeStatus("{}", R"({"phase":"Busy","size":3})").summary().empty());
}

TEST_CASE("old values tell a pause that comes back at the same step from one at the next") {
  Scenario scenario = underStatusPolicy(
      "require: [{path: status.pause, exists: false}]",
      "{path: status.pause, old: true, exists: false}, {path: status.step, equals: {old: status.step}}");
  CHECK(scenario.writeStatus(R"({"step":1})", R"({"step":1,"pause":"canary"})").summary() == "p:deny");
  CHECK(scenario.writeStatus(R"({"step":1})", R"({"step":2,"pause":"canary"})").summary().empty());
  CHECK(scenario.writeStatus(R"({"step":1,"pause":"a"})", R"({"step":1,"pause":"b"})").summary().empty());
}

TEST_CASE("a requirement on the old value holds for every write, and not for the first") {
  Scenario scenario = underStatusPolicy("require: [{path: status.count, atLeast: {old: status.count}}]");
  CHECK(contains(scenario.writeStatus(R"({"count":5})", R"({"count":4})").messages(), "is 4, but must be at least 5"));
  CHECK(scenario.writeStatus(R"({"count":5})", R"({"count":6})").summary().empty());
  CHECK(scenario.writeStatus("null", R"({"count":1})").summary().empty());
}

TEST_CASE("the first status of an object has no stored fault to hide behind") {
  Scenario scenario = underStatusPolicy("require: [{path: status.host, exists: true}]");
  CHECK(scenario.writeStatus("null", R"({"phase":"Done"})").summary() == "p:deny");
  CHECK(scenario.update(database(), database().labelled("a", "b")).summary().empty());
}

TEST_CASE("a related object is judged when the match is entered, and only if it exists") {
  Scenario scenario = underStatusPolicy(
      R"(related: {group: "", kind: ConfigMap, name: "{metadata.name}", require: [{path: data.done, equals: "yes"}]})",
      kDone);
  const auto finish = [&](const char* stored) { return scenario.writeStatus(stored, R"({"phase":"Done"})").summary(); };
  CHECK(finish("{}").empty());
  scenario.add(configMap("orders").with(R"("data":{"done":"no"})"));
  CHECK(finish("{}") == "p:deny");
  CHECK(finish(R"({"phase":"Done","other":1})").empty());
  scenario.cluster.unreadableKinds = {"ConfigMap"};
  CHECK(finish("{}").empty());
}

TEST_CASE("transitions constrain only the values that they list") {
  Scenario scenario = underStatusPolicy("transitions: {path: status.phase, allowed: {New: [Busy]}, terminal: [Done]}");
  const auto move = [&](const std::string& from, const std::string& to) {
    return scenario.writeStatus(R"({"phase":)" + from + '}', R"({"other":1,"phase":)" + to + '}').summary();
  };
  CHECK(move(R"("New")", R"("Done")") == "p:deny");
  CHECK(move(R"("Done")", R"("Busy")") == "p:deny");
  CHECK(move(R"("Done")", "null") == "p:warn");
  CHECK(move(R"("New")", R"("Busy")").empty());
  CHECK(move(R"("Done")", R"("Done")").empty());
  CHECK(move(R"("Busy")", R"("New")").empty());
  CHECK(move("null", R"("Done")").empty());
}

TEST_CASE("a kept condition may change but not go") {
  Scenario scenario = underStatusPolicy("keepConditions: {types: [A]}");
  const std::string stored = R"({"conditions":[{"type":"A"},{"type":"B"}]})";
  CHECK(scenario.writeStatus(stored, R"({"conditions":[{"type":"B"}]})").summary() == "p:deny");
  CHECK(scenario.writeStatus(stored, "{}").summary() == "p:deny");
  CHECK(scenario.writeStatus(stored, R"({"conditions":[{"type":"A","status":"False"}]})").summary().empty());
}

TEST_CASE("a policy raises a rule's mode, unless the rule is off or the policy only audits") {
  const auto duplicate = [](Scenario scenario) {
    return scenario.writeStatus("{}", R"({"conditions":[{"type":"A"},{"type":"A"}]})").summary();
  };
  const std::string clause = "raise: {status-condition-duplicate: deny}";
  CHECK(duplicate(underStatusPolicy(clause, "", "warn")) == "status-condition-duplicate:deny");
  CHECK(duplicate(underStatusPolicy(clause, kDone)) == "status-condition-duplicate:warn");
  CHECK(duplicate(underStatusPolicy(clause, "", "audit")) == "status-condition-duplicate:warn");
  Scenario off = underStatusPolicy(clause);
  off.setMode("status-condition-duplicate", Mode::off);
  CHECK(duplicate(off).empty());
}

TEST_CASE("a clause that cannot read the status stays silent") {
  const std::string stored = R"({"phase":"Done","size":1,"conditions":[{"type":"A"}]})";
  for (const char* const clause :
       {"require: [{path: status.size, default: 9, atMost: 1}]", "keepConditions: {types: [A]}",
        "transitions: {path: status.phase, terminal: [Done]}"}) {
    for (const char* const status : {"null", "7", "\"text\"", "[]", R"({"phase":5,"size":"many","conditions":"none"})",
                                     R"({"phase":{},"size":[],"conditions":[7,{"type":1}]})"}) {
      INFO(std::string(clause), " ", std::string(status));
      CHECK(underStatusPolicy(clause).writeStatus(stored, status).summary().empty());
    }
  }
}

TEST_CASE("a status policy takes only its own clauses, and none that prints a Secret") {
  const auto error = [](const std::string& clause) { return errorOf([&] { underStatusPolicy(clause).create({}); }); };
  CHECK(contains(error("forbid: [{group: a, kind: B}]"), "unknown key \"forbid\""));
  CHECK(contains(error("raise: {owner-self: deny}"), "unknown key \"owner-self\""));
  CHECK(contains(error("transitions: {path: 'status.a[*]', terminal: [x]}"), "one field under status"));
  CHECK(contains(error("related: {group: '', kind: Secret, name: x, require: [{path: data.a, equals: b}]}"),
                 "Secret's data"));
}

}  // namespace
}  // namespace ownerguard::test
