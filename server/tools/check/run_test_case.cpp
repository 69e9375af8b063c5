#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "base/text.h"
#include "policies/model/status_history.h"
#include "policies/model/survey.h"
#include "server/report/report.h"
#include "server/tools/check/test_case.h"

namespace ownerguard {
namespace {

bool meets(const OwnerReference& actual, const OwnerReference& expected) {
  const auto flag = [](std::optional<bool> is, std::optional<bool> wanted) {
    return !wanted || is.value_or(false) == *wanted;
  };
  return actual.kind == expected.kind && actual.name == expected.name &&
         (expected.apiVersion.empty() || actual.apiVersion == expected.apiVersion) &&
         (expected.uid.empty() || actual.uid == expected.uid) && flag(actual.controller, expected.controller) &&
         flag(actual.blockOwnerDeletion, expected.blockOwnerDeletion);
}

DryRun auditOf(const Manifest& stored, const std::vector<Manifest>& all, const Rulebook& rulebook,
               Inventory& inventory) {
  Survey survey;
  survey.time = std::time(nullptr);
  survey.knowsEveryPod = true;
  for (const Manifest& manifest : all) {
    survey.note(manifest.groupKind(), inventory.namespaceOf(manifest), manifest.object);
  }
  DryRun result{storedWriteOf(stored, inventory.namespaceOf(stored), inventory, survey)};
  for (const char* const subresource : {"status", ""}) {
    result.write.subresource = subresource;
    std::ranges::move(judge(rulebook, Phase::validating, result.write, inventory).findings,
                      std::back_inserter(result.verdict.findings));
  }
  return result;
}

// The first write, with one finding for each rule and mode that any of the later ones meets besides.
DryRun takeTurns(const TestCase& test, const Rulebook& rulebook, Inventory& inventory) {
  StatusHistory history([] { return Instant(); });
  Submission submission = test.submission;
  submission.history = &history;
  DryRun result = dryRun(rulebook, submission, inventory);
  std::vector<Finding>& findings = result.verdict.findings;
  for (int turn = 1; turn < test.turns; ++turn) {
    std::swap(submission.object, submission.old);
    for (const Finding& later : dryRun(rulebook, submission, inventory).verdict.findings) {
      if (std::ranges::none_of(findings,
                               [&](const Finding& one) { return one.rule == later.rule && one.mode == later.mode; })) {
        findings.push_back(later);
      }
    }
  }
  return result;
}

std::vector<std::string> compare(const TestCase& test, const DryRun& result) {
  std::vector<std::string> failures;
  std::vector<Finding> unexpected = result.verdict.findings;
  for (const TestCase::ExpectedFinding& expected : test.findings) {
    const auto found = std::ranges::find_if(unexpected, [&](const Finding& finding) {
      return finding.rule == expected.rule && outcomeOf(finding) == expected.mode &&
             finding.message().find(expected.message) != std::string::npos;
    });
    if (found == unexpected.end()) {
      failures.push_back(fmt::format("missing {}: {}{}", expected.mode, expected.rule,
                                     expected.message.empty() ? "" : ", saying " + inQuotes(expected.message)));
    } else {
      unexpected.erase(found);
    }
  }
  std::erase_if(unexpected, [](const Finding& finding) { return finding.isNotice && finding.mode != Mode::deny; });
  for (const Finding& finding : unexpected) {
    failures.push_back(fmt::format("unexpected {}: {}", outcomeOf(finding), finding.message()));
  }
  const Owners owners = result.verdict.repairedOwners.value_or(result.write.owners);
  if (test.owners && !std::ranges::equal(owners, *test.owners, meets)) {
    failures.push_back("the owners are " + toJson(owners));
  }
  return failures;
}

}  // namespace

DryRun run(const TestCase& test, Settings settings, const std::vector<Policy>& policies) {
  settings.overrideWith(test.settings);
  const Rulebook rulebook(std::move(settings), policies);
  for (const TestCase::ExpectedFinding& expected : test.findings) {
    rulebook.listing(expected.rule, fmt::format("{}:{}", test.file, test.line));
  }
  const auto stored = test.isAudit ? test.submission.object : test.submission.old;
  std::vector<Manifest> manifests = test.inventory;
  if (stored) {
    manifests.push_back(*stored);
  }
  Inventory inventory(Inventory::Coverage::complete);
  inventory.addAll(manifests);
  return test.isAudit && stored ? auditOf(*stored, manifests, rulebook, inventory)
                                : takeTurns(test, rulebook, inventory);
}

std::vector<std::string> check(const TestCase& test, const Settings& settings, const std::vector<Policy>& policies) {
  try {
    return compare(test, run(test, settings, policies));
  } catch (const InputError& error) {
    return {error.what()};
  }
}

}  // namespace ownerguard
