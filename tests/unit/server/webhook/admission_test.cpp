#include <doctest/doctest.h>

#include "base/text.h"
#include "policies/model/status_history.h"
#include "server/webhook/conflict_loops.h"
#include "server/webhook/review.h"
#include "tests/unit/scenario.h"

namespace ownerguard::test {
namespace {

using namespace std::chrono_literals;

Review reviewOf(const Object& stored) { return readReview(Scenario().review(&stored, &stored, "status")); }

Document respond(const Verdict& verdict) { return Document::parse(writeResponse(reviewOf(database()), verdict)); }

TEST_CASE("anything that Kubernetes can store can be read") {
  const std::string deep = std::string(9990, '[') + std::string(9990, ']');
  const Object odd = database().with(R"("status":{"huge":100000000000000000000,"deep":)" + deep + '}');
  CHECK(Scenario().update(odd, odd, "status").summary().empty());
  CHECK(Scenario().update(database(), odd, "status").summary().empty());
}

TEST_CASE("values are equal whatever the order of their keys") {
  const auto same = [](const char* left, const char* right) {
    return Document::parse(left).root() == Document::parse(right).root();
  };
  CHECK(same(R"({"a":1,"b":[{"c":1.5,"d":null}]})", R"({"b":[{"d":null,"c":1.5}],"a":1})"));
  CHECK(same(R"({"a":1,"b":true,"c":"x"})", R"({"a":1,"c":"x","b":true})"));
  CHECK_FALSE(same(R"({"a":1,"b":true,"c":"x"})", R"({"a":1,"c":"x","b":false})"));
  CHECK_FALSE(same(R"({"a":1})", R"({"a":1,"b":2})"));
  CHECK_FALSE(same("[1.5]", "[2.5]"));
  CHECK_FALSE(same("[1,2]", "[2,1]"));
  CHECK_FALSE(same(R"({"a":1})", R"({"a":"1"})"));
  CHECK_FALSE(same(R"({"a":1})", R"({"b":1})"));
  CHECK_FALSE(same("[100000000000000000000]", "[200000000000000000000]"));
}

TEST_CASE("a special character is found wherever it stands in a long text") {
  for (std::size_t position = 0; position <= 40; ++position) {
    const auto around = [&](const char* middle) { return std::string(40, 'x').insert(position, middle); };
    CHECK(jsonString(around("\"")) == '"' + around("\\\"") + '"');
    CHECK(jsonString(around("\\")) == '"' + around("\\\\") + '"');
    CHECK(jsonString(around("\x1f")) == '"' + around("\\u001f") + '"');
    CHECK(printable(around("\x7f")) == around(" "));
    CHECK(printable(around("\u0085")) == around(" "));
    CHECK(printable(around("\u00a9\u00e9")) == around("\u00a9\u00e9"));
  }
}

TEST_CASE("lookups get most of the API server's timeout") {
  CHECK(lookupBudget("10s") == 7s);
  CHECK(lookupBudget("500ms") == 350ms);
  CHECK(lookupBudget("1m0s") == 21s);
  for (const char* const unusable : {"", "soon", "5", "-1s", "nans"}) {
    CHECK(lookupBudget(unusable) == 1400ms);
  }
}

TEST_CASE("a conflict outranks other denials, and keeps Kubernetes' sentence") {
  const Document answer = respond({{{"a", Mode::deny, "first"},
                                    {"b", Mode::deny, "second", "", Denial::conflict},
                                    {"c", Mode::deny, "third", "", Denial::invalid}}});
  const Value status = answer.root()["response"]["status"];
  CHECK(status["code"].integer() == 409);
  CHECK(status["reason"].string() == "Conflict");
  CHECK(contains(status["message"].text(),
                 "the object has been modified; please apply your changes to the latest version and try again "
                 "(ownerguard a: first; ownerguard b: second; ownerguard c: third)"));
}

TEST_CASE("a warning is one whole line, and an audit is no warning") {
  std::string message = "line\none\xC2\x85";
  for (int letter = 0; letter < 200; ++letter) {
    message += "é";
  }
  const Document answer = respond({{{"a", Mode::warn, message}, {"b", Mode::audit, "quiet"}}});
  const Value response = answer.root()["response"];
  const std::vector<std::string> warnings = response["warnings"].strings();
  REQUIRE(warnings.size() == 1);
  CHECK(warnings[0].starts_with("ownerguard a: line one é"));
  CHECK(warnings[0].size() == ("ownerguard a: " + message).size() - 1);
  CHECK(response["allowed"].boolean() == true);
  CHECK(response["auditAnnotations"]["b"].string() == "ownerguard b: quiet");
}

TEST_CASE("warnings that the API server would cut lose their middle, and keep their advice") {
  std::string message = "start ";
  for (int letter = 0; letter < 700; ++letter) {
    message += "é";
  }
  const Document answer = respond({std::vector<Finding>(3, {"a", Mode::warn, message + " Do this"})});
  const std::vector<std::string> warnings = answer.root()["response"]["warnings"].strings();
  REQUIRE(warnings.size() == 3);
  CHECK(warnings[0].starts_with("ownerguard a: start é"));
  CHECK(contains(warnings[0], "é...é"));
  CHECK(warnings[0].ends_with("é Do this"));
  CHECK(3 * warnings[0].size() <= 4096);
}

TEST_CASE("a repair that leaves no owner removes the list") {
  const Document answer = respond({.repairedOwners = Owners()});
  CHECK(decodeBase64(answer.root()["response"]["patch"].string()) ==
        R"([{"op":"remove","path":"/metadata/ownerReferences"}])");
}

struct Rewinder {
  Instant now{};
  StatusHistory history{[this] { return now; }};

  bool isRefused(std::chrono::seconds at, const std::string& storedStatus = "1", bool dryRun = false) {
    const Object stored = database().with(R"("status":)" + storedStatus);
    const Review review = readReview(Scenario().review(&stored, &stored, "status"));
    Write write = review.write.value_or(Write());
    write.dryRun = dryRun;
    now = Instant() + at;
    return history.countRefusal(write);
  }
};

TEST_CASE("a rewind is allowed for ten minutes after three refusals over ten seconds") {
  Rewinder rewinder;
  for (const auto at : {0s, 1s, 2s, 9s}) {
    CHECK(rewinder.isRefused(at));
  }
  CHECK_FALSE(rewinder.isRefused(10s));
  CHECK_FALSE(rewinder.isRefused(609s, "2"));
  CHECK(rewinder.isRefused(611s, "2"));
}

TEST_CASE("only a rewind is let through once retries have failed") {
  Instant now;
  StatusHistory history([&] { return now += 5s; });
  Scenario scenario{.history = &history};
  scenario.setMode("status-condition-duplicate", Mode::deny);
  Result result;
  for (int attempt = 0; attempt < 4; ++attempt) {
    result = scenario.writeStatus(R"({"observedGeneration":3})",
                                  R"({"observedGeneration":2,"conditions":[{"type":"A"},{"type":"A"}]})");
  }
  CHECK(result.summary() == "status-generation-rewound:warn status-condition-duplicate:deny");
}

TEST_CASE("limiter is not used up by few refusals, by dry runs, or across a stored status") {
  Rewinder rewinder;
  CHECK(rewinder.isRefused(0s));
  CHECK(rewinder.isRefused(20s, "1", true));
  CHECK(rewinder.isRefused(40s));
  CHECK(rewinder.isRefused(60s));
  CHECK(rewinder.isRefused(80s, "2"));
}

TEST_CASE("a full table forgets what was used longest ago") {
  LruTable<int> table(2);
  table["a"] = 1;
  table["b"] = 2;
  CHECK(table["a"] == 1);
  table["c"] = 3;
  CHECK(table.find("b") == nullptr);
  CHECK(table["a"] == 1);
}

// How many messages a run of stale writes raises, at this interval.
int loopsRaised(ConflictLoops& loops, Instant& now, int writes, Clock::duration interval, bool dryRun = false) {
  const Review review = reviewOf(database());
  Write write = review.write.value_or(Write());
  write.dryRun = dryRun;
  int raised = 0;
  for (int count = 0; count < writes; ++count) {
    raised += loops.observe(write, {{{"status-stale", Mode::deny}}}, now += interval) ? 1 : 0;
  }
  return raised;
}

TEST_CASE("twenty stale writes in a minute are one loop, however long it goes on") {
  ConflictLoops loops;
  Instant now = Clock::now();
  CHECK(loopsRaised(loops, now, 100, 1s, true) == 0);
  CHECK(loopsRaised(loops, now, 100, 4s) == 0);
  now += 2min;
  CHECK(loopsRaised(loops, now, 19, 3s) == 0);
  CHECK(loopsRaised(loops, now, 1, 3s) == 1);
  CHECK(loopsRaised(loops, now, 3600, 1s) == 0);
  now += 11min;
  CHECK(loopsRaised(loops, now, 20, 1s) == 1);
}

}  // namespace
}  // namespace ownerguard::test
