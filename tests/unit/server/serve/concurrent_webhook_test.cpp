#include <doctest/doctest.h>

#include <atomic>
#include <csignal>

#include "certs/issue.h"
#include "server/kube/client.h"
#include "server/registration/installation_sync.h"
#include "server/serve/routes.h"
#include "server/webhook/handler.h"
#include "tests/unit/scenario.h"

namespace ownerguard::test {
namespace {

using namespace std::chrono_literals;

// Knows one Database, and holds two empty webhook configurations.
class SmallApi : public Api {
 public:
  std::atomic<int> registrations = 0;

  std::vector<ApiResponse> send(const std::vector<ApiRequest>& requests, Instant) override {
    std::vector<ApiResponse> responses;
    for (const ApiRequest& request : requests) {
      registrations += request.method == "PATCH" && contains(request.path, "webhookconfigurations") ? 1 : 0;
      if (request.path.ends_with("/gone")) {
        responses.push_back({404, "not found", Document::parse(R"({"details":{"name":"gone"}})")});
        continue;
      }
      const std::string items = contains(request.path, "orders") ? database().json() : "";
      responses.push_back(
          {200, "",
           Document::parse(R"({"groupVersion":"example.com/v1","kind":"List","items":[)" + items +
                           R"(],"groups":[{"name":"example.com","versions":[{"version":"v1"}]}],)"
                           R"("resources":[{"name":"databases","kind":"Database","namespaced":true}]})")});
    }
    return responses;
  }
};

TEST_CASE("reviews over TLS get the right answers while policies and certificates change under them") {
  std::signal(SIGPIPE, SIG_IGN);
  SmallApi api;
  Metrics metrics;
  ReviewHandler webhook(std::make_shared<const Rulebook>(Settings(), withPacks()), api, metrics);
  const std::vector<certs::Bundle> bundles{certs::issue({"127.0.0.1"}), certs::issue({"127.0.0.1"})};
  const auto owned = listenForReviews({"127.0.0.1", 0}, webhook, metrics);
  Listener& listener = *owned;
  listener.setTls(makeTlsContext(bundles[0]));
  listener.start();
  InstallationSync sync(api,
                        {.endpoint = {.url = "https://127.0.0.1"},
                         .ns = "guard",
                         .secret = "certs",
                         .demand = {{"127.0.0.1"}, 1h},
                         .interval = 10ms,
                         .caOverlap = 20ms},
                        *webhook.rulebook(), metrics);

  const Object sound = configMap("sound").ownedBy({database().asController()});
  const Object orphan = configMap("orphan").ownedBy({database("gone").asController()});
  std::vector<ApiRequest> reviews(60, {"/validate?timeout=30s", Scenario().review(nullptr, &sound), "POST"});
  reviews.front().body = Scenario().review(nullptr, &orphan);
  for (std::size_t round = 0; round < 4 || (api.registrations == 0 && round < 100); ++round) {
    Client client({.server = {.address = listener.address()}, .ca = bundles[0].ca + bundles[1].ca});
    const std::jthread changes([&] {
      webhook.setRulebook(std::make_shared<const Rulebook>(Settings(), withPacks()));
      listener.setTls(makeTlsContext(bundles[round % 2]));
      sync.setRulebook(*webhook.rulebook());
      sync.setCertificates({bundles[round % 2]});
      sync.isTrusted(sync.sharedCertificate().value_or(bundles[0]), 0s);
      metrics.text();
    });
    std::vector<std::optional<bool>> allowed;
    for (const ApiResponse& response : client.send(reviews, Clock::now() + 60s)) {
      allowed.push_back(response.body.root()["response"]["allowed"].boolean());
    }
    CHECK(allowed.front() == false);
    CHECK(std::ranges::count(allowed, true) == 59);
  }
  CHECK(api.registrations > 0);
}

}  // namespace
}  // namespace ownerguard::test
