#include <doctest/doctest.h>

#include <algorithm>

#include "server/lookup/cluster_lookup.h"
#include "tests/unit/scenario.h"

namespace ownerguard::test {
namespace {

using namespace std::chrono_literals;

const std::string kResources = "/apis/example.com/v1";
const std::string kObject = kResources + "/namespaces/db/databases/orders";
const std::string kFresh = kResources + "/namespaces/db/databases?fieldSelector=metadata.name%3Dorders";
const std::string kQuick = kFresh + "&resourceVersion=0";
const std::string kShared = kResources + "/databases?limit=16";
const std::string kApiServices =
    "/apis/apiregistration.k8s.io/v1/"
    "apiservices?labelSelector=%21kube-aggregator.kubernetes.io%2Fautomanaged&resourceVersion=0";

// Answers the paths that it was given, and 404 for any other.
class ScriptedApi : public Api {
 public:
  std::map<std::string, std::pair<int, std::string>> replies{
      {"/apis", {200, R"({"groups":[{"name":"example.com","versions":[{"version":"v1"}]}]})"}},
      {kApiServices, {200, R"({"kind":"APIServiceList"})"}},
      {kObject, {403, "{}"}},
      {kResources, {200, R"({"groupVersion":"example.com/v1","resources":[{"name":"databases/status","kind":"Database"},
                             {"name":"databases","kind":"Database","namespaced":true}]})"}}};
  std::vector<std::string> paths;

  void list(const std::string& path, const std::string& items) {
    replies[path] = {200, R"({"kind":"DatabaseList","items":[)" + items + "]}"};
  }

  std::vector<ApiResponse> send(const std::vector<ApiRequest>& requests, Instant) override {
    std::vector<ApiResponse> responses;
    for (const ApiRequest& request : requests) {
      paths.push_back(request.path);
      const auto [status, body] =
          replies.contains(request.path) ? replies[request.path] : std::pair{404, std::string("{}")};
      responses.push_back({status, status == 200 ? "" : "failed", Document::parse(body)});
    }
    return responses;
  }
};

struct Fixture {
  ScriptedApi api;
  Cluster cluster{api};

  ClusterLookup review() { return {cluster, {Clock::now(), Clock::now() + 1h}}; }

  Presence find(Freshness freshness, const std::string& name = "orders", const std::string& ns = "db") {
    return review().find({{{"example.com", "v1", "Database"}, ns, name, database().uid(), freshness}}).front().presence;
  }
};

TEST_CASE_FIXTURE(Fixture, "the cache proves presence, but not to a fresh query or in another namespace") {
  api.list(kQuick, database().json());
  api.list(kFresh, "");
  CHECK(find(Freshness::cached) == Presence::present);
  CHECK(find(Freshness::cached) == Presence::present);
  CHECK(api.paths == std::vector<std::string>{"/apis", kResources, kQuick});
  CHECK(find(Freshness::fresh) == Presence::absent);
  CHECK(find(Freshness::cached, "orders", "other") != Presence::present);
}

TEST_CASE_FIXTURE(Fixture, "a GET settles a fresh query, but its 404 proves absence only if it names the object") {
  api.replies[kObject] = {200, database().json()};
  CHECK(find(Freshness::fresh) == Presence::present);
  CHECK(api.paths.back() == kObject);
  api.replies[kObject] = {404, R"({"details":{"name":"orders"}})"};
  CHECK(find(Freshness::fresh) == Presence::absent);
  api.replies[kObject] = {404, "{}"};
  CHECK(find(Freshness::fresh) == Presence::unknown);
  api.replies[kObject] = {200, database("another").json()};
  CHECK(find(Freshness::fresh) == Presence::unknown);
}

TEST_CASE_FIXTURE(Fixture, "a GET that was refused is not sent again, and a short list stands in") {
  api.list(kShared, database().json());
  CHECK(find(Freshness::fresh) == Presence::present);
  CHECK(find(Freshness::fresh, "gone") == Presence::absent);
  CHECK(find(Freshness::fresh, "orders", "other") == Presence::absent);
  CHECK(api.paths == std::vector<std::string>{"/apis", kResources, kObject, kApiServices, kShared, kShared, kShared});
}

TEST_CASE_FIXTURE(Fixture, "what the first page of a long list lacks is read by name, at that page's version") {
  api.replies[kShared] = {200,
                          R"({"kind":"DatabaseList","metadata":{"continue":"x","resourceVersion":"41"},"items":[]})"};
  api.list(kFresh + "&resourceVersionMatch=Exact&resourceVersion=41", database().json());
  CHECK(find(Freshness::fresh) == Presence::present);
}

TEST_CASE_FIXTURE(Fixture, "an aggregated API's empty list proves nothing") {
  api.list(kApiServices, R"({"spec":{"group":"example.com","version":"v1","service":{"name":"api"}}})");
  api.list(kShared, "");
  api.list(kFresh, "");
  CHECK(find(Freshness::fresh) == Presence::unknown);
}

TEST_CASE_FIXTURE(Fixture, "a quick read never proves absence") {
  api.list(kQuick, "");
  api.list(kFresh, database().json());
  CHECK(find(Freshness::cached) == Presence::present);
}

TEST_CASE("a cached owner expires, and one whose references change is not cached") {
  OwnerCache cache;
  const Instant now = Clock::now();
  const auto object = std::make_shared<StoredObject>(StoredObject{database().asOwner()});
  cache.add("path", object, now);
  CHECK(cache.find(object->self.uid, "path", now + 2s).object != nullptr);
  CHECK(cache.find(object->self.uid, "path", now + 4s).object == nullptr);
  cache.markChanging(object->self.uid, now);
  cache.add("path", object, now + 1s);
  CHECK(cache.find(object->self.uid, "path", now + 2s).changing);
}

TEST_CASE_FIXTURE(Fixture, "an error or a wrong reply is unknown, never absent") {
  for (const int status : {401, 403, 404, 429, 500}) {
    api.replies[kFresh] = {status, "{}"};
    CHECK(find(Freshness::fresh) == Presence::unknown);
  }
  api.replies[kFresh] = {200, R"({"kind":"Status"})"};
  CHECK(find(Freshness::fresh) == Presence::unknown);
  api.list(kFresh, database("another").json());
  CHECK(find(Freshness::fresh) == Presence::unknown);
}

TEST_CASE_FIXTURE(Fixture, "a reference's text stays text in URLs and selectors") {
  find(Freshness::fresh, "a,b=c\\&d/..");
  CHECK(api.paths.back().ends_with("?fieldSelector=metadata.name%3Da%5C%2Cb%5C%3Dc%5C%5C%26d%2F.."));
  api.paths.clear();
  CHECK(review().kind({"..", "v1", "X"}).presence == Presence::absent);
  CHECK(review().kind({"apps", "v1/../x?y", "X"}).presence == Presence::absent);
  CHECK(std::ranges::all_of(api.paths, [](const std::string& path) { return path == "/apis"; }));
}

TEST_CASE_FIXTURE(Fixture, "a kind is absent only by a fresh read, and those are rationed") {
  std::vector<Presence> answers;
  answers.reserve(1000);
  while (answers.size() < 1000) {
    answers.push_back(review().kind({"example.com", "v1", "Typo"}).presence);
  }
  CHECK(answers.front() == Presence::absent);
  CHECK(api.paths.size() < 100);
  CHECK(std::ranges::count(answers, Presence::absent) == std::ranges::count(api.paths, kResources));
  CHECK(review().kind({"example.com", "v1", "database"}).hasStatusSubresource);
}

TEST_CASE_FIXTURE(Fixture, "a policy's kind is found in whichever version serves it") {
  api.replies["/apis"] = {200, R"({"groups":[{"name":"example.com","versions":[{"version":"v1"},{"version":"v2"}],
                                              "preferredVersion":{"version":"v2"}}]})"};
  api.replies["/apis/example.com/v2"] = {503, "{}"};
  CHECK(review().kind({"example.com", "", "Database"}).presence == Presence::present);
  CHECK(review().kind({"example.com", "", "Typo"}).presence == Presence::unknown);
}

}  // namespace
}  // namespace ownerguard::test
