#include <doctest/doctest.h>

#include "certs/issue.h"
#include "certs/rotation.h"
#include "server/http/certificate_feed.h"
#include "server/registration/ca_bundle.h"
#include "server/registration/secret_format.h"

namespace ownerguard::test {
namespace {

using namespace std::chrono_literals;
using certs::advance;
using certs::Keyring;

const certs::Demand kDemand{.hosts = {"guard.example.com"}, .lifetime = 90h};

certs::Demand trusted(certs::Demand demand) {
  demand.nextIsTrusted = true;
  return demand;
}

TEST_CASE("a certificate is renewed after two thirds of its life, and served only once its CA is trusted") {
  const certs::Time start = certs::now();
  const Keyring first = advance({}, kDemand, start);
  CHECK(certs::isIssuedByItsCa(first.current));
  CHECK(advance(first, kDemand, start + 59h) == first);
  const Keyring staged = advance(first, kDemand, start + 61h);
  CHECK(staged.current == first.current);
  CHECK(staged.next.ca != first.current.ca);
  CHECK(advance(staged, kDemand, start + 80h) == staged);
  CHECK(advance(staged, trusted(kDemand), start + 62h) == Keyring{staged.next});
  // Nothing is gained by waiting with a certificate that has expired.
  CHECK(advance(staged, kDemand, start + 91h) == Keyring{staged.next});
  CHECK(certs::expiryOf(advance(staged, kDemand, start + 200h).current) == start + 290h);
}

TEST_CASE("replicas that want different names come to rest on one certificate") {
  const certs::Demand other{.hosts = {"127.0.0.1"}, .lifetime = 90h};
  Keyring keyring;
  for (const certs::Demand& demand : {kDemand, other, kDemand}) {
    keyring = advance(keyring, trusted(demand), certs::now());
  }
  CHECK(certs::covers(keyring.current, {"guard.example.com", "127.0.0.1"}));
  CHECK(advance(keyring, kDemand, certs::now()) == keyring);
  CHECK(advance(keyring, other, certs::now()) == keyring);
}

TEST_CASE("a Secret is written only if it is empty or in our format") {
  const auto isOurs = [](const std::string& data) { return isOursToWrite(Document::parse(data).root()); };
  const Keyring keyring{certs::issue({"a"}), certs::issue({"b"})};
  CHECK(readKeyring(documentOf(keyringPatch(keyring)).root()) == keyring);
  CHECK(isOurs(textOf(keyringPatch(keyring))));
  CHECK(isOurs("null"));
  CHECK_FALSE(isOurs(R"({"tls.key":"cHJlY2lvdXM="})"));
  CHECK_FALSE(isOurs(R"({"format":"Mg=="})"));
}

TEST_CASE("a CA stays in the bundle for as long as any replica needs it") {
  const auto oldCa = certs::anchorsOf(certs::issue({"a"}));
  const auto newCa = certs::anchorsOf(certs::issue({"a"}));
  CaBundle ahead(10s);
  CaBundle behind(10s);
  CaBundle::Contents stored{{oldCa[0].pem}};
  Instant now = Clock::now();
  const auto look = [&](CaBundle& replica, const std::vector<certs::Certificate>& needed) {
    stored = replica.next(stored.cas.front() + stored.cas.back(), stored.retiring, needed, now += 2s);
    return stored.cas.size();
  };
  for (int round = 0; round < 30; ++round) {
    CHECK(look(ahead, newCa) == 2);
    CHECK(look(behind, oldCa) == 2);
  }
  for (int round = 0; round < 15; ++round) {
    look(ahead, newCa);
  }
  CHECK(stored.cas == std::vector{newCa[0].pem});
}

TEST_CASE("a new certificate waits for its CA to be trusted, but not for long, and an expired one is ignored") {
  certs::Bundle files = certs::issue({"a"});
  CertificateFeed feed([&] { return CertificateFeed::Material{files}; },
                       [first = files](const certs::Bundle& bundle) { return bundle == first; });
  const Instant start = Clock::now();
  CHECK(feed.poll(start).context);
  files = certs::issue({"a"});
  CHECK_FALSE(feed.poll(start + 500ms).isWaiting);
  CHECK(feed.poll(start + 1s).isWaiting);
  CHECK_FALSE(feed.poll(start + 2s).context);
  CHECK(feed.poll(start + 4s).context);
  const certs::Bundle good = std::exchange(files, certs::issue({"a"}, certs::now() - 2h, 1h));
  feed.poll(start + 5s);
  CHECK(feed.poll(start + 6s).error == "the certificate has expired");
  CHECK(feed.bundles() == std::vector{good});
}

}  // namespace
}  // namespace ownerguard::test
