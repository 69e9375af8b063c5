#include <doctest/doctest.h>

#include "server/webhook/review.h"
#include "tests/unit/scenario.h"

namespace ownerguard::test {
namespace {

const std::string kPadding = R"("padding":")" + std::string(100'000, 'x') + '"';

TEST_CASE("an trimmed keeps the request, and its objects' metadata and status") {
  const auto trimmed = [](std::string_view review) { return trimReview(PaddedText(review)).value_or("none"); };
  CHECK(
      trimmed(
          R"({"spec":1,"request":{"uid":"\"","object":{"spec":{"status":1},"st\u0061tus":[{}]},"oldObject":null}})") ==
      R"({"spec":1,"request":{"uid":"\"","object":{"status":[{}]},"oldObject":null}})");
  for (const char* const broken : {"", "[]", R"({"request":{"object":{"spec":[}}})", "{}{}", "{\"a\":\"\xff\"}"}) {
    CHECK(trimmed(broken) == "none");
  }
}

TEST_CASE("a large object is read whole only if a policy selects it") {
  const Rulebook rulebook({}, withPacks());
  const auto isWhole = [&](const Object& object) {
    const Review review = readReview(PaddedText(Scenario().review(nullptr, &object)), rulebook);
    return review.write && review.write->object["padding"].isSet();
  };
  CHECK_FALSE(isWhole(configMap("plain").with(kPadding)));
  CHECK(isWhole(Object{.kind = "Secret"}.with(kPadding)));
  CHECK(isWhole(configMap("small").with(R"("padding":1)")));
}

TEST_CASE("the index finds the rules whose selectors select an object, once each and in order") {
  const PolicySet set = loadPolicies(Source{"test", R"(
apiVersion: ownerguard.dev/v1
kind: OwnerPolicy
metadata: {name: labels}
spec:
  rules:
    - match: {kinds: &kinds [{group: "", kind: Pod}], selector: {matchExpressions: [{key: b, operator: In, values: [x, z, x]}]}}
      forbid: *kinds
    - match: {kinds: *kinds, selector: {matchExpressions: [{key: b, operator: NotIn, values: [z]}]}}
      forbid: *kinds
    - match: {kinds: *kinds, selector: {matchLabels: {a: x, b: x}}}
      forbid: *kinds
)"});
  RuleIndex index;
  const std::vector<Policy>& policies = set.policies;
  for (const PolicyRule& rule : policies.front().rules) {
    index.add({policies.data(), &rule});
  }
  const auto selected = [&](const Object& object) {
    std::string positions;
    for (const BoundRule& entry : index.selecting(Document::parse(object.json()).root())) {
      positions += std::to_string(entry.rule - policies.front().rules.data());
    }
    return positions;
  };
  CHECK(selected(Object()) == "1");
  CHECK(selected(Object().labelled("a", "x").labelled("b", "x")) == "012");
  CHECK(selected(Object().labelled("a", "x").labelled("b", "z")) == "0");
}

TEST_CASE("values that differ only far down are not equal") {
  const auto nested = [](const std::string& core) {
    return Document::parse(std::string(100, '[') + core + std::string(100, ']'));
  };
  CHECK(nested(R"({"a":1,"b":2})").root() == nested(R"({"b":2,"a":1})").root());
  CHECK(nested(R"({"a":1,"b":2})").root() != nested(R"({"b":1,"a":2})").root());
}

}  // namespace
}  // namespace ownerguard::test
