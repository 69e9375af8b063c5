#include <fmt/format.h>

#include "base/text.h"
#include "policies/model/status_history.h"
#include "tests/unit/policies/rules/rule_cases.h"

namespace ownerguard::test {
namespace {

using namespace std::chrono_literals;
using enum Mode;
using Action = std::function<Result(Scenario&)>;

// Writes that follow each other, with the findings of them all.
struct Series {
  std::function<std::string(int)> status;
  int writes = 100;
  Clock::duration pause = 60ms;
  std::function<void(int, Scenario&, Object&)> adjust = [](int, Scenario&, Object&) {};

  Result operator()(Scenario& scenario) const {
    Instant now = Clock::now();
    StatusHistory history([&] { return now; });
    scenario.history = &history;
    Result all;
    for (int number = 1; number <= writes; ++number, now += pause) {
      Object stored = database().with(R"("status":)" + status(number - 1));
      stored.resourceVersion = std::to_string(number);
      adjust(number, scenario, stored);
      const Result one = scenario.update(stored, stored.with(R"("status":)" + status(number)), "status");
      all.findings.insert(all.findings.end(), one.findings.begin(), one.findings.end());
    }
    scenario.history = nullptr;
    return all;
  }
};

std::string timeAt(int number) { return fmt::format(R"("2026-01-01T10:{:02}:{:02}Z")", number / 60 % 60, number % 60); }
std::string flipping(int number) {
  return fmt::format(R"({{"lb":{{"ingress":[{{"ip":"192.0.2.{}"}}]}}}})", number % 2);
}
std::string restamped(int number) { return R"({"phase":"Ready","checked":)" + timeAt(number) + '}'; }
std::string reshuffled(int number) {
  return number % 2 == 0 ? R"({"ids":["a",{"b":[1,2]}]})" : R"({"ids":[{"b":[2,1]},"a"]})";
}
std::string counting(int number) { return fmt::format(R"({{"done":{},"checked":{}}})", number, timeAt(number)); }
std::string circling(int number) { return fmt::format(R"({{"step":{},"checked":{}}})", number % 3, timeAt(number)); }
// The same numbers each time, in other places.
std::string moving(int number) {
  return fmt::format(R"({{"zones":[{{"name":"a","size":{}}},{{"name":"b","size":{}}}]}})", number, 1000 - number);
}
std::string deep(int number) {
  return R"({"a":)" + std::string(50, '[') + std::to_string(number) + std::string(50, ']') + '}';
}

void byTwo(int number, Scenario& scenario, Object&) {
  scenario.options = number % 2 == 0 ? R"({"fieldManager":"left"})" : R"({"fieldManager":"right"})";
}
void withNewSpecs(int number, Scenario&, Object& stored) {
  stored.metadata = fmt::format(R"("generation":{})", number);
}
void overOneVersion(int, Scenario&, Object& stored) { stored.resourceVersion = "7"; }
void onManyObjects(int number, Scenario&, Object& stored) { stored.name = std::to_string(number % 50); }
void denying(int number, Scenario& scenario, Object&) {
  if (number == 1) {
    scenario.setMode("status-write-loop", deny);
  }
}

// Each letter is an entry of the controller with that name. A capital is the same entry, changed.
Action listing(const std::string& stored, const std::string& sent, const std::string& under = "") {
  const auto status = [&](const std::string& letters) {
    std::string entries;
    for (const char letter : letters) {
      entries += fmt::format(R"({}{{"controllerName":"{:c}","state":"{}"}})", entries.empty() ? "" : ",",
                             std::tolower(letter), letter);
    }
    const std::string list = R"({"parents":[)" + entries + "]}";
    return under.empty() ? list : R"({")" + under + R"(":)" + list + '}';
  };
  return [before = status(stored), after = status(sent)](Scenario& scenario) {
    return scenario.writeStatus(before, after);
  };
}

// The manager "main" writes a list that holds only Ready, over one that also holds BackedUp.
Action droppingCondition(const std::string& operation, const std::vector<std::string>& earlierManagers) {
  const auto entry = [](const std::string& manager, const std::string& how) {
    return fmt::format(R"({{"manager":"{}","operation":"{}","fieldsV1":{{"f:status":{{"f:conditions":{{}}}}}}}})",
                       manager, how);
  };
  std::vector<std::string> entries;
  std::ranges::transform(earlierManagers, std::back_inserter(entries),
                         [&](const std::string& manager) { return entry(manager, "Apply"); });
  Object stored = database().with(R"("status":{"conditions":[{"type":"Ready"},{"type":"BackedUp"}]})");
  Object sent = database().with(R"("status":{"conditions":[{"type":"Ready"}]})");
  stored.metadata = R"("managedFields":[)" + join(entries, ",") + ']';
  sent.metadata = R"("managedFields":[)" + entry("main", operation) + ']';
  return [=](Scenario& scenario) {
    scenario.options = R"({"fieldManager":"main"})";
    return scenario.update(stored, sent, "status");
  };
}

}  // namespace

std::vector<RuleCase> statusOverTimeCases() {
  const std::string loop = "status-write-loop";
  const std::string erased = "status-entry-erased";
  return {
      {loop, "two writers undo each other", warn, Series{.status = flipping, .adjust = byTwo},
       R"(status.lb.ingress, by "right" of user "operator" and "left" of user "operator")"},
      {loop, "a time is restamped", warn, Series{restamped}, "only times or the order in status.checked"},
      {loop, "a list is reshuffled", warn, Series{reshuffled}, "status.ids"},
      {loop, "three states in a circle", warn, Series{circling}, "back and forth"},
      {loop, "the twentieth write", warn, Series{restamped, 20, 3s}},
      {loop, "once, however long it lasts", warn, Series{restamped, 400, 3s}},
      {loop, "set to deny", deny, Series{restamped, 20, 1s, denying}},
      {loop, "the nineteenth write", off, Series{restamped, 19}},
      {loop, "a heartbeat every ten seconds", off, Series{restamped, 100, 10s}},
      {loop, "a counter that rises a thousand times a minute", off, Series{counting, 200}},
      {loop, "numbers that move between entries", off, Series{moving}},
      {loop, "progress at any depth", off, Series{deep, 30}},
      {loop, "a status that follows a spec back and forth", off, Series{.status = flipping, .adjust = withNewSpecs}},
      {loop, "tries that are never stored", off, Series{.status = restamped, .adjust = overOneVersion}},
      {loop, "few writes to each of many objects", off, Series{.status = restamped, .adjust = onManyObjects}},

      {erased, "one entry replaces another", warn, listing("a", "b"),
       R"("b" writes its entry in status.parents and erases that of "a")"},
      {erased, "a change takes another's entry along", warn, listing("ab", "B")},
      {erased, "one of another's two", warn, listing("aa", "ab")},
      {erased, "in a nested list", warn, listing("a", "b", "gateway"), "status.gateway.parents"},
      {erased, "an entry is added", off, listing("a", "ab")},
      {erased, "an entry is changed and moved", off, listing("ab", "Ba")},
      {erased, "a controller removes its own", off, listing("ab", "b")},
      {erased, "it removes one of its own and changes another", off, listing("aab", "Ab")},
      {erased, "the last one goes", off, listing("a", "")},

      {"status-condition-erased", "another's list", warn, droppingCondition("Apply", {"backup"}), R"("BackedUp")"},
      {"status-condition-erased", "its own list", off, droppingCondition("Apply", {"main"})},
      {"status-condition-erased", "a list that it had seen", off, droppingCondition("Apply", {"backup", "main"})},
      {"status-condition-erased", "no apply", off, droppingCondition("Update", {"backup"})},
  };
}

}  // namespace ownerguard::test
