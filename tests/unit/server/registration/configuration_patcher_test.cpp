#include "server/registration/configuration_patcher.h"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

#include "certs/issue.h"

namespace ownerguard::test {
namespace {

using namespace std::chrono_literals;
using Json = nlohmann::json;

struct Configuration {
  Json stored = Json::parse(R"({"metadata":{"resourceVersion":"1","annotations":{"ownerguard.dev/revision":"new"}}})");
  std::vector<certs::Certificate> cas = certs::anchorsOf(certs::issue({"a"}));
  Instant now = Clock::now();
  ConfigurationPatcher one{"new", 1min};
  ConfigurationPatcher other{"new", 1min};
  ConfigurationPatcher outgoing{"old", 1min};

  // Returns whether the replica wrote.
  bool look(ConfigurationPatcher& replica, const std::string& webhook) {
    const ConfigurationPatcher::Wanted wanted{
        .whole = R"({"webhooks":[{"name":")" + webhook + R"("}]})", .cas = cas, .isReached = true};
    const std::string patch = replica.plan(Document::parse(stored.dump()).root(), wanted, now += 5s).patch;
    stored.merge_patch(patch.empty() ? Json::object() : Json::parse(patch));
    return !patch.empty();
  }

  std::string webhook() const { return stored.at("webhooks").at(0).at("name"); }
};

TEST_CASE_FIXTURE(Configuration, "an outgoing replica fills an empty configuration, and then gives way") {
  CHECK(look(outgoing, "before"));
  CHECK(look(one, "after"));
  now += 1h;
  CHECK_FALSE(look(outgoing, "before"));
  CHECK_FALSE(look(outgoing, "reloaded"));
  CHECK(webhook() == "after");
}

TEST_CASE_FIXTURE(Configuration, "a replica whose files are behind gives way, until the other is surely gone") {
  CHECK(look(one, "before"));
  CHECK_FALSE(look(other, "before"));
  CHECK_FALSE(look(one, "before"));
  CHECK(look(one, "after"));
  for (int round = 0; round < 20; ++round) {
    CHECK_FALSE(look(other, "before"));
    CHECK_FALSE(look(one, "after"));
  }
  now += 5min;
  CHECK(look(other, "before"));
}

TEST_CASE_FIXTURE(Configuration, "an edit is undone, and a default is left alone") {
  look(one, "ours");
  stored["webhooks"][0]["timeoutSeconds"] = 10;
  CHECK_FALSE(look(one, "ours"));
  stored["webhooks"][0]["name"] = "edited";
  stored["metadata"]["annotations"]["ownerguard.dev/record"] = "[not JSON";
  CHECK(look(one, "ours"));
  CHECK(webhook() == "ours");
}

TEST_CASE_FIXTURE(Configuration, "the annotation alone switches it off, whichever replica sees it") {
  look(one, "ours");
  stored["metadata"]["annotations"]["ownerguard.dev/off"] = "true";
  CHECK(look(outgoing, "ours"));
  CHECK_FALSE(look(one, "ours"));
  CHECK_FALSE(stored.contains("webhooks"));
}

}  // namespace
}  // namespace ownerguard::test
