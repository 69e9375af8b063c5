#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <sstream>

#include "base/text.h"
#include "base/yaml.h"
#include "policies/engine/protectors.h"
#include "policies/packs/packs.h"
#include "server/cli/commands.h"
#include "server/cli/common.h"
#include "server/registration/backstop.h"
#include "server/report/report.h"
#include "server/tools/check/test_case.h"

namespace ownerguard {
namespace {

std::string repairOf(const Rulebook::Listing& listing) {
  return listing.repair ? (*listing.repair ? "on" : "off") : "-";
}

void printList(const Rulebook& rulebook) {
  std::size_t width = 0;
  for (const Rulebook::Listing& listing : rulebook.listings()) {
    width = std::max(width, listing.name.size());
  }
  constexpr std::string_view kRow = "{:<{}}  {:<5}  {:<6}  {}\n";
  std::cout << fmt::format(kRow, "NAME", width, "MODE", "REPAIR", "DESCRIPTION");
  for (const Rulebook::Listing& listing : rulebook.listings()) {
    std::cout << fmt::format(kRow, listing.name, width, nameOf(listing.mode), repairOf(listing),
                             printable(listing.description, 200));
  }
}

void printObject(const char* title, const std::optional<Manifest>& manifest) {
  if (manifest) {
    std::cout << '\n' << title << ":\n";
    std::istringstream lines(writeYaml(manifest->object));
    for (std::string line; std::getline(lines, line);) {
      std::cout << "    " << line << '\n';
    }
  }
}

// The example is run, so what it shows is what the engine says. Returns false if this case shows nothing about `name`.
bool printExample(const std::string& name, const TestCase& test, const std::vector<Policy>& policies) {
  if (std::ranges::count(test.findings, name, &TestCase::ExpectedFinding::rule) == 0) {
    return false;
  }
  const DryRun result = run(test, {}, policies);
  if (std::ranges::count(result.verdict.findings, name, &Finding::rule) == 0) {
    return false;
  }
  const Submission& submission = test.submission;
  std::cout << "\nExample: " << printable(test.name, 400) << '\n';
  printObject(submission.object ? "Stored" : "Deleted", submission.old);
  const char* const written = submission.subresource.empty() ? "Written" : "Written to /status";
  printObject(test.isAudit ? "Found by audit" : written, submission.object);
  std::cout << "\nThe finding, and its fix:\n";
  for (const Finding& finding : result.verdict.findings) {
    if (finding.rule == name) {
      std::cout << "    " << printable(finding.message(), 2048) << '\n';
    }
  }
  if (result.verdict.repairedOwners) {
    printDiff(std::cout, result.write.owners, *result.verdict.repairedOwners);
  }
  return true;
}

std::vector<const PolicyRule*> rulesOfPolicy(const std::string& name, const Rulebook& rulebook) {
  std::vector<const PolicyRule*> rules;
  if (const auto policy = std::ranges::find(rulebook.policies(), name, &Policy::name);
      policy != rulebook.policies().end()) {
    std::ranges::transform(policy->rules, std::back_inserter(rules), [](const PolicyRule& rule) { return &rule; });
  }
  return rules;
}

// Returns whether any rule has a description.
bool printDescriptions(const std::vector<const PolicyRule*>& rules) {
  std::string lines;
  for (const PolicyRule* const rule : rules) {
    const std::string line = rule->clause->explain(*rule);
    lines += line.empty() ? "" : "    " + line + '\n';
  }
  std::cout << (lines.empty() ? "" : "\nFor what it matches:\n") << lines;
  return !lines.empty();
}

// A policy that lowers rules has no finding to show. Returns false for any other.
bool printLowering(const std::vector<const PolicyRule*>& rules) {
  std::set<std::string> lines;
  for (const PolicyRule* const rule : rules) {
    for (const Rule* const lowered : builtInRules()) {
      if (const Clause::ModeChange* const change = rule->clause->changeTo(*lowered);
          change != nullptr && !change->isRaise) {
        lines.insert(fmt::format("    {} to {}\n", lowered->name, nameOf(change->mode)));
      }
    }
  }
  std::cout << (lines.empty() ? "" : "\nFor what it matches, it lowers:\n")
            << join(std::vector(lines.begin(), lines.end()), "");
  return !lines.empty();
}

}  // namespace

int explain(const ExplainFlags& flags, const SettingsFlags& settings) {
  const Setup setup(settings, flags.cluster, isAskedFor(flags.cluster, flags.live));
  const auto& rulebook = setup.rulebook;
  const std::string& name = flags.name;
  if (name.empty()) {
    printList(*rulebook);
    return 0;
  }
  const Rulebook::Listing& listing = rulebook->listing(name, "explain");
  std::cout << fmt::format("{}: {}\nMode: {}. Repair: {}. Defined: {}.\n", name, printable(listing.description, 2048),
                           nameOf(listing.mode), listing.repair ? repairOf(listing) : "none", listing.location);
  const bool isTooLarge = std::ranges::count(Backstop::of(*rulebook).tooLarge, name) > 0;
  for (const BoundRule& bound : rulebook->protectRules()) {
    if (bound.policy->name == name && isProtecting(bound) && !isTooLarge) {
      std::cout << fmt::format("The rule at {} is {}\n", bound.rule->source.location(),
                               fitsBackstop(*bound.rule) ? "in the backstop too."
                                                         : "left out of the backstop, which cannot state its `when` "
                                                           "exactly. It holds only while ownerguard answers.");
    }
  }
  const std::vector<const PolicyRule*> rules = rulesOfPolicy(name, *rulebook);
  const bool isDescribed = printDescriptions(rules);
  std::vector<Source> sources = setup.configuration.files->texts();
  std::ranges::move(exampleSources(), std::back_inserter(sources));
  const std::vector<Policy> policies = setup.configuration.load().policies;
  for (const Source& source : sources) {
    for (const TestCase& test : loadTestCases(source)) {
      if (printExample(name, test, policies)) {
        return 0;
      }
    }
  }
  if (printLowering(rules) || isDescribed) {
    return 0;
  }
  std::cout << "\nThere is no example: put a Test with a failing case beside the policy.\n";
  return 0;
}

}  // namespace ownerguard
