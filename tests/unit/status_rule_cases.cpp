#include <fmt/format.h>

#include "tests/unit/rule_cases.h"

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

}  // namespace

std::vector<RuleCase> statusRuleCases() {
  const std::string rewound = "status-generation-rewound";
  return {
      {"status-stale", "an older version, compared as a number", deny, withVersion("99"),
       R"(resourceVersion 99, but 100 is stored, so Kubernetes refuses it. Status last written by "winner"; differs in status.size.disk.)"},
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
