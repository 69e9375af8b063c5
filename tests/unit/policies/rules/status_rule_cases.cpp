#include <fmt/format.h>

#include "tests/unit/policies/rules/rule_cases.h"

namespace ownerguard::test {
namespace {

using enum Mode;
using Action = std::function<Result(Scenario&)>;

Action writing(const std::string& stored, const std::string& status) {
  return [=](Scenario& scenario) { return scenario.writeStatus(stored, status); };
}

Action observing(const std::string& stored, const std::string& sent) {
  return writing(R"({"observedGeneration":)" + stored + "}", R"({"phase":"x","observedGeneration":)" + sent + "}");
}

// Against a stored object at resourceVersion 100.
Action withVersion(const std::string& version, const std::string& subresource = "status",
                   const std::string& kind = "Database") {
  return [=](Scenario& scenario) {
    Object stored = database().with(R"("status":{"phase":"Ready","size":{"disk":1}})");
    stored.kind = kind;
    stored.resourceVersion = "100";
    stored.metadata = R"("managedFields":[{"manager":"old","time":"2026-01-01T00:00:00Z","fieldsV1":{"f:status":{}}},)"
                      R"({"manager":"winner","time":"2026-01-02T00:00:00Z","fieldsV1":{"f:status":{}}},)"
                      R"({"manager":"kubectl","time":"2026-01-03T00:00:00Z","fieldsV1":{"f:spec":{}}}])";
    Object sent = stored.with(R"("status":{"phase":"Ready","size":{"disk":2}})");
    sent.resourceVersion = version;
    return scenario.update(stored, sent, subresource);
  };
}

std::string conditions(const std::string& entries) { return R"({"conditions":[)" + entries + "]}"; }

std::string observed(const std::string& type, int generation) {
  return fmt::format(R"({{"type":"{}","observedGeneration":{}}})", type, generation);
}

// Gateway API's shape: one list for each parent.
std::string parents(const std::vector<std::pair<std::string, std::string>>& lists) {
  std::string entries;
  for (const auto& [parent, list] : lists) {
    entries +=
        fmt::format(R"({}{{"parentRef":{{"name":"{}"}},"conditions":[{}]}})", entries.empty() ? "" : ",", parent, list);
  }
  return R"({"parents":[)" + entries + "]}";
}

std::string timed(const std::string& time, const std::string& more = "") {
  return fmt::format(R"({{"type":"Ready","lastTransitionTime":"{}"{}}})", time, more);
}

Action retiming(const std::string& stored, const std::string& sent, const std::string& more = "") {
  return writing(conditions(timed(stored)), conditions(timed(sent, more)));
}

// The stored status is shared by the managers `a` and `b`. `ownedAfter` is what the write leaves `a`.
Action erasing(const std::string& status, const std::string& options, const std::string& ownedAfter = "{}") {
  return [=](Scenario& scenario) {
    const auto entry = [](const char* manager, const std::string& owned) {
      return fmt::format(R"({{"manager":"{}","fieldsV1":{{"f:status":{}}}}})", manager, owned);
    };
    Object stored = database().with(
        R"("status":{"mine":1,"theirs":1,"conditions":[{"type":"B"}],"ports":[{"port":1},{"port":2}]})");
    stored.metadata =
        R"("managedFields":[)" + entry("a", R"({".":{},"f:mine":{}})") + ',' +
        entry("b", R"({"f:theirs":{},"f:conditions":{},"f:ports":{"k:{\"port\":2}":{".":{},"f:port":{}}}})") + ']';
    Object sent = database().with(R"("status":)" + status);
    sent.metadata = ownedAfter == "{}" ? "" : R"("managedFields":[)" + entry("a", ownedAfter) + ']';
    scenario.options = options;
    return scenario.update(stored, sent, "status");
  };
}

}  // namespace

std::vector<RuleCase> statusRuleCases() {
  const std::string rewound = "status-generation-rewound";
  const std::string noon = "2026-03-01T12:00:00Z";
  const std::string byA = R"({"fieldManager":"a"})";
  const std::string lists = R"("conditions":[{"type":"B"}],"ports":[{"port":2}]})";
  const std::string twice = observed("Ready", 1) + ',' + observed("Ready", 1);
  return {
      {"status-condition-rewound", "an earlier time", warn, retiming(noon, "2026-02-28T23:59:59Z"),
       "status.conditions[type=Ready]"},
      {"status-condition-rewound", "an earlier time in another zone", warn,
       retiming(noon, "2026-03-01T13:00:00+02:00")},
      {"status-condition-rewound", "in a parent's list", warn,
       writing(parents({{"a", timed(noon)}}), parents({{"a", timed("2025-03-01T12:00:00Z")}})),
       "status.parents[*].conditions"},
      {"status-condition-rewound", "a later time in another zone", off, retiming(noon, "2026-03-01T08:00:00-05:00")},
      {"status-condition-rewound", "a fraction that a client dropped", off, retiming("2026-03-01T12:00:00.999Z", noon)},
      {"status-condition-rewound", "a date that does not exist", off, retiming(noon, "2026-02-30T00:00:00Z")},
      {"status-condition-rewound", "no time at all", off, retiming(noon, "1 March")},
      {"status-condition-rewound", "a restored condition", off,
       retiming(noon, "2020-01-01T00:00:00Z", R"(,"observedGeneration":40)")},
      {"status-condition-rewound", "a restore user", off,
       [noon](Scenario& scenario) {
         scenario.settings.restoreUsers = {scenario.user};
         return retiming(noon, "2020-01-01T00:00:00Z")(scenario);
       }},

      {"status-condition-duplicate", "a second entry", warn, writing("{}", conditions(twice)), "\"Ready\" 2 times"},
      {"status-condition-duplicate", "a third", warn,
       writing(conditions(twice), conditions(twice + ',' + timed(noon)))},
      {"status-condition-duplicate", "in a parent's list", warn, writing("{}", parents({{"a", twice}}))},
      {"status-condition-duplicate", "a stored fault", off,
       writing(conditions(twice), conditions(twice + ',' + observed("B", 1)))},
      {"status-condition-duplicate", "one type in two lists", off,
       writing("{}", parents({{"a", timed(noon)}, {"b", timed(noon)}}))},

      {"status-field-erased", "another manager's field", audit, erasing(R"({"mine":1,)" + lists, byA),
       R"(status.theirs, which "b" wrote)"},
      {"status-field-erased", "its condition and its item", audit,
       erasing(R"({"mine":1,"theirs":1,"conditions":[],"ports":[{"port":1}]})", byA),
       "status.conditions[type=B], status.ports[port=2],"},
      {"status-field-erased", "by a writer that names no manager", audit,
       erasing(R"({"mine":2,)" + lists, "{}", R"({"f:mine":{}})"), "\"b\""},
      {"status-field-erased", "the writer's own field", off, erasing(R"({"theirs":1,)" + lists, byA)},
      {"status-field-erased", "by a writer that may be its manager", off, erasing(R"({"mine":1,)" + lists, "{}")},
      {"status-field-erased", "a changed value", off, erasing(R"({"mine":1,"theirs":2,)" + lists, byA)},

      {"status-timestamp-only", "a fresh time", audit, retiming(noon, "2026-03-01T12:00:01Z")},
      {"status-timestamp-only", "with a real change", off,
       retiming(noon, "2026-03-01T12:00:01Z", R"(,"status":"True")")},
      {"status-timestamp-only", "no change", off, retiming(noon, noon)},

      {"status-stale", "an older version, compared as a number", deny, withVersion("99"),
       R"(resourceVersion 99, but 100 is stored, so Kubernetes refuses it. Overtaken by "kubectl"; differs in status.size.disk.)"},
      {"status-stale", "on a kind with no status subresource", deny, withVersion("99", "", "Note")},
      {"status-stale", "a main write, whose status is ignored", off, withVersion("99", "")},
      {"status-stale", "the same version", off, withVersion("100")},
      {"status-stale", "a newer version", off, withVersion("101")},
      {"status-stale", "a version that is no number", off, withVersion("abc")},
      {"status-stale", "version 0, which means none", off, withVersion("0")},

      {"status-unversioned", "no version", warn, withVersion("")},
      {"status-unversioned", "version 0", warn, withVersion("0")},
      {"status-unversioned", "a version", off, withVersion("100")},
      {"status-unversioned", "a main write", off, withVersion("", "")},

      {rewound, "from the current generation", deny, observing("3", "2"), "from 3 to 2"},
      {rewound, "from a lagging one", warn, observing("2", "1")},
      {rewound, "to zero", warn, observing("3", "0")},
      {rewound, "in a condition", deny, writing(conditions(observed("Ready", 3)), conditions(observed("Ready", 1))),
       "status.conditions[type=Ready]"},
      {rewound, "the worst of several", deny,
       writing(conditions(observed("A", 2) + ',' + observed("B", 3)),
               conditions(observed("A", 1) + ',' + observed("B", 1))),
       "type=B"},
      {rewound, "in a parent's list", deny,
       writing(parents({{"a", observed("Ready", 3)}, {"b", observed("Ready", 1)}}),
               parents({{"b", observed("Ready", 1)}, {"a", observed("Ready", 2)}}))},
      {rewound, "parents that change places", off,
       writing(parents({{"a", observed("Ready", 3)}, {"b", observed("Ready", 1)}}),
               parents({{"b", observed("Ready", 1)}, {"a", observed("Ready", 3)}}))},
      {rewound, "parents that cannot be told apart", off,
       writing(parents({{"a", observed("Ready", 3)}, {"a", observed("Ready", 1)}}),
               parents({{"a", observed("Ready", 1)}}))},
      {rewound, "another condition", off, writing(conditions(observed("A", 3)), conditions(observed("B", 1)))},
      {rewound, "forwards, still lagging", off, observing("1", "2")},
      {rewound, "from a restored status", off, observing("9", "3")},
      {rewound, "strings", off, observing(R"("3")", R"("2")")},
      {rewound, "a fraction", off, observing("3", "2.5")},
      {rewound, "to nothing", off, observing("3", "null")},
  };
}

}  // namespace ownerguard::test
