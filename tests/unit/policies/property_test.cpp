// Random writes under random policies. RC_PARAMS chooses another seed or more cases.

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <rapidcheck.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "server/webhook/review.h"
#include "tests/unit/scenario.h"

namespace ownerguard::test {
namespace {

using Json = nlohmann::json;

const std::vector<std::string> kKinds{"A", "B", "C", "D"};

int below(int limit) { return *rc::gen::resize(100, rc::gen::inRange(0, limit)); }
bool oneIn(int odds) { return below(odds) == 0; }

Object ownerOfKind(const std::string& kind) { return {.apiVersion = "example.com/v1", .kind = kind, .name = "owner"}; }

// A later kind replaces an earlier one, so that no set of these policies goes round in circles.
std::string randomPolicy(int number) {
  const int first = below(3);
  const std::string older = "group: example.com, kind: " + kKinds.at(first);
  const std::string newer = "group: example.com, name: owner, kind: " + kKinds.at(first + 1 + below(3 - first));
  const std::array clauses{fmt::format("forbid: [{{{}}}]", older),
                           fmt::format("forbid: [{{{}, as: controller, replaceWith: {{{}}}}}]", older, newer),
                           fmt::format("required: {{{}}}", newer),
                           fmt::format("supersedes: {{{}, over: {{{}}}}}", newer, older)};
  return fmt::format(
      "---\n{{apiVersion: ownerguard.dev/v1, kind: OwnerPolicy, metadata: {{name: p{}}}, spec: {{mode: {}, repair: "
      "true, "
      "rules: [{{match: {{kinds: [{{group: '', kind: ConfigMap}}], selector: {{matchLabels: {{guarded: 'yes'}}}}}}, "
      "{}}}]}}}}\n",
      number, oneIn(2) ? "deny" : "warn", clauses.at(below(4)));
}

Object randomDependent(int maxControllers) {
  Object object = Object().labelled("guarded", oneIn(4) ? "no" : "yes");
  for (int count = below(4); count > 0; --count) {
    OwnerReference owner = ownerOfKind(kKinds.at(below(4))).asOwner();
    owner.uid = oneIn(6) ? "old-" + owner.uid : owner.uid;
    owner.controller = oneIn(2) && maxControllers-- > 0 ? std::optional(true) : std::nullopt;
    owner.blockOwnerDeletion = oneIn(3) ? std::optional(oneIn(2)) : std::nullopt;
    if (!holds(object.owners, owner.uid)) {
      object.owners.push_back(owner);
    }
  }
  return object;
}

struct Trial {
  Scenario scenario;
  std::optional<Object> stored;
  Object sent = randomDependent(2);

  Trial() {
    for (int count = 1 + below(3); count > 0; --count) {
      scenario.policies += randomPolicy(count);
    }
    for (const std::string& kind : kKinds) {
      Object owner = ownerOfKind(kind);
      owner.terminating = oneIn(8);
      if (!oneIn(6)) {
        scenario.add(owner);
      }
      if (oneIn(12)) {
        scenario.cluster.unreadableKinds.insert(kind);
      }
    }
    scenario.cluster.mayDelete = oneIn(5) ? Presence::absent : Presence::present;
    scenario.settings.restoreUsers.assign(oneIn(4) ? 1 : 0, scenario.user);
    stored = oneIn(2) ? std::optional(randomDependent(1)) : std::nullopt;
  }

  Review reviewOf(const Object& object) const {
    return readReview(scenario.review(stored ? &*stored : nullptr, &object));
  }

  bool isLive(const OwnerReference& owner) const {
    return !scenario.cluster.unreadableKinds.contains(owner.kind) &&
           std::ranges::any_of(scenario.cluster.objects,
                               [&](const Object& object) { return object.uid() == owner.uid && !object.terminating; });
  }
};

// Applies the response's JSON Patch with an implementation that is not ours. It throws if the patch does not apply.
Owners ownersAfterPatch(const Object& sent, const std::string& response) {
  const Json patch = Json::parse(decodeBase64(Json::parse(response)["response"]["patch"]).value_or(""));
  Json original = Json::parse(sent.json());
  Json patched = original.patch(patch);
  Owners owners = readOwners(Document::parse(patched.dump()).root());
  original["metadata"].erase("ownerReferences");
  patched["metadata"].erase("ownerReferences");
  RC_ASSERT(patched.dump() == original.dump());
  return owners;
}

std::vector<std::string> uidsAlsoIn(const Owners& owners, const Owners& others) {
  std::vector<std::string> uids;
  for (const OwnerReference& owner : owners) {
    if (holds(others, owner.uid)) {
      uids.push_back(owner.uid);
    }
  }
  return uids;
}

void checkSafety(const Trial& trial, const Owners& repaired) {
  RC_ASSERT(repaired.empty() ||
            std::ranges::any_of(repaired, [&](const OwnerReference& owner) { return trial.isLive(owner); }));
  RC_ASSERT(std::ranges::count_if(repaired, &OwnerReference::isController) <= 1);
  RC_ASSERT(uidsAlsoIn(repaired, trial.sent.owners) == uidsAlsoIn(trial.sent.owners, repaired));
  const bool broughtController = controllerOf(trial.sent.owners) != nullptr;
  for (const OwnerReference& owner : repaired) {
    const auto original = std::ranges::find(trial.sent.owners, owner.uid, &OwnerReference::uid);
    const bool isNew = original == trial.sent.owners.end();
    RC_ASSERT(!owner.blockOwnerDeletion || (!isNew && original->blockOwnerDeletion == owner.blockOwnerDeletion));
    const bool wasRemoved = isNew && trial.stored && holds(trial.stored->owners, owner.uid);
    RC_ASSERT(!wasRemoved || broughtController);
  }
}

void seed() { setenv("RC_PARAMS", "seed=20261225 max_success=4000", 0); }  // NOLINT(concurrency-mt-unsafe)

TEST_CASE("a repair's patch applies, is safe and idempotent, and leaves its policy nothing to find") {
  seed();
  int trials = 0;
  int repairs = 0;
  CHECK(rc::check([&] {
    ++trials;
    Trial trial;
    const Rulebook rulebook(trial.scenario.settings, withPacks(trial.scenario.policies));
    const auto run = [&](Phase phase, const Review& review) {
      return judge(rulebook, phase, review.write.value_or(Write()), trial.scenario.cluster);
    };
    const Review review = trial.reviewOf(trial.sent);
    const Verdict verdict = run(Phase::mutating, review);
    if (!verdict.repairedOwners) {
      return;
    }
    ++repairs;
    RC_LOG() << trial.scenario.policies << review.document.root().json() << '\n' << Result{verdict.findings}.messages();
    const Owners repaired = ownersAfterPatch(trial.sent, writeResponse(review, verdict));
    checkSafety(trial, repaired);

    const Review again = trial.reviewOf(trial.sent.ownedBy(repaired));
    RC_ASSERT(run(Phase::mutating, again).findings.empty());
    for (const Finding& finding : run(Phase::validating, again).findings) {
      RC_ASSERT(std::ranges::count(verdict.findings, finding.rule, &Finding::rule) == 0);
    }
  }));
  CHECK(repairs > trials / 8);
}

std::string randomAuditingPolicy() {
  const std::string kind = "group: example.com, kind: " + kKinds.at(below(4));
  const std::array clauses{fmt::format("forbid: [{{{}}}]", kind),
                           fmt::format("onlyControllers: [{{{}}}]", kind),
                           fmt::format("required: {{{}, name: owner}}", kind),
                           fmt::format("supersedes: {{group: '', kind: Secret, name: owner, over: {{{}}}}}", kind),
                           fmt::format("allowHandover: {{from: {{{}}}, to: {{group: example.com, kind: A}}}}", kind),
                           std::string("raise: {no-controller: deny}"),
                           std::string("lower: {owner-missing: 'off'}")};
  const int choice = below(clauses.size());
  return fmt::format(
      "---\n{{apiVersion: ownerguard.dev/v1, kind: OwnerPolicy, metadata: {{name: auditor}}, spec: {{mode: audit, "
      "repair: {}, rules: [{{match: {{kinds: [{{group: '', kind: ConfigMap}}]}}, {}}}]}}}}\n",
      choice == 0 || choice == 2 || choice == 3, clauses.at(choice));
}

TEST_CASE("adding a policy that only audits changes no verdict and no patch") {
  seed();
  int trials = 0;
  int audited = 0;
  CHECK(rc::check([&] {
    ++trials;
    Trial trial;
    const auto send = [&] {
      return trial.stored ? trial.scenario.update(*trial.stored, trial.sent) : trial.scenario.create(trial.sent);
    };
    const Result before = send();
    const std::string auditor = randomAuditingPolicy();
    trial.scenario.policies.insert(oneIn(2) ? 0 : trial.scenario.policies.size(), auditor);
    Result after = send();
    RC_LOG() << trial.scenario.policies << trial.sent.json();
    audited += static_cast<int>(std::erase_if(after.findings, [](const Finding& finding) {
      return finding.rule == "auditor" && finding.mode == Mode::audit;
    }));
    RC_ASSERT(after.summary() == before.summary());
    RC_ASSERT(after.messages() == before.messages());
    RC_ASSERT(after.remarks == before.remarks);
    RC_ASSERT(toJson(after.owners) == toJson(before.owners));
  }));
  CHECK(audited > trials / 20);
}

}  // namespace
}  // namespace ownerguard::test
