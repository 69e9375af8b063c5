#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "base/text.h"
#include "policies/model/status_history.h"
#include "server/offline/audit.h"
#include "server/offline/test_case.h"

namespace ownerguard {
namespace {

std::string modeOf(const Finding& finding) { return std::string(finding.repaired ? "repaired" : nameOf(finding.mode)); }

bool meets(const OwnerReference& actual, const OwnerReference& expected) {
  const auto flag = [](std::optional<bool> is, std::optional<bool> wanted) {
    return !wanted || is.value_or(false) == *wanted;
  };
  return actual.kind == expected.kind && actual.name == expected.name &&
         (expected.apiVersion.empty() || actual.apiVersion == expected.apiVersion) &&
         (expected.uid.empty() || actual.uid == expected.uid) && flag(actual.controller, expected.controller) &&
         flag(actual.blockOwnerDeletion, expected.blockOwnerDeletion);
}

DryRun auditOf(const Manifest& stored, const std::vector<Manifest>& others, const Rulebook& rulebook) {
  Audit audit(rulebook, nullptr, {.coverage = Inventory::Coverage::complete});
  audit.survey.time = std::time(nullptr);
  audit.add(stored);
  std::ranges::for_each(others, std::bind_front(&Audit::add, &audit));
  audit.judgeOwners({});
  DryRun result{{.owners = readOwners(stored.object)}};
  for (const auto& [finding, subject] : audit.findings) {
    if (subject.line == stored.line && subject.kind == stored.kind && subject.name == stored.self().name) {
      result.verdict.findings.push_back(finding);
    }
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
      return finding.rule == expected.rule && modeOf(finding) == expected.mode &&
             finding.message.find(expected.message) != std::string::npos;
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
    failures.push_back(fmt::format("unexpected {}: {}", modeOf(finding), finding.message));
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
  if (test.isAudit && test.submission.object) {
    return auditOf(*test.submission.object, test.inventory, rulebook);
  }
  Inventory inventory(Inventory::Coverage::complete);
  std::vector<Manifest> manifests = test.inventory;
  if (test.submission.old) {
    manifests.push_back(*test.submission.old);
  }
  inventory.addAll(manifests);
  return takeTurns(test, rulebook, inventory);
}

std::vector<std::string> check(const TestCase& test, const Settings& settings, const std::vector<Policy>& policies) {
  try {
    return compare(test, run(test, settings, policies));
  } catch (const InputError& error) {
    return {error.what()};
  }
}

}  // namespace ownerguard
