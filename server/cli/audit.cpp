#include "server/offline/audit.h"

#include <algorithm>

#include "base/text.h"
#include "server/cli/commands.h"
#include "server/cli/common.h"
#include "server/offline/live_cluster.h"

namespace ownerguard {
namespace {

// For each fix: "planned", "applied", or why it failed.
using Outcomes = std::vector<std::string>;

void printText(const AuditFlags& flags, const Audit& audit, const Outcomes& outcomes,
               const std::vector<Unchecked>& unchecked) {
  for (const Reported& reported : audit.findings) {
    printFinding(std::cout, reported);
  }
  for (std::size_t index = 0; index < audit.fixes.size(); ++index) {
    const Audit::Fix& fix = audit.fixes[index];
    std::cout << fmt::format("fix for {}: {}\n", fix.subject.locate(), outcomes[index]);
    for (const std::string& step : fix.steps) {
      std::cout << "    " << printable(step, 2048) << '\n';
    }
    printDiff(std::cout, fix.before, fix.after);
  }
  printUnchecked(std::cout, unchecked);
  std::cout << fmt::format("Audited {} ({} more are exempt): {}. {} unchecked.\n", counted(audit.judged, "object"),
                           audit.exempt, countFindings(audit.findings), unchecked.size());
  if (flags.fix && !flags.yes) {
    std::cout << (audit.fixes.empty() ? "There is nothing that can safely be fixed.\n"
                                      : "Nothing was changed. On a live cluster, --yes applies this plan.\n");
  }
}

void printJson(const Audit& audit, const Outcomes& outcomes, const std::vector<Unchecked>& unchecked) {
  JsonReport report(std::cout);
  report.findings(audit.findings);
  report.list("fixes");
  for (std::size_t index = 0; index < audit.fixes.size(); ++index) {
    const Audit::Fix& fix = audit.fixes[index];
    report.item(fix.subject.json({{"steps", fix.steps}, {"ownerReferences", fix.after}, {"outcome", outcomes[index]}}));
  }
  report.finish(unchecked);
}

}  // namespace

int audit(const AuditFlags& flags, const SettingsFlags& settings) {
  const auto rulebook = makeRulebook(settings, readConfiguration(settings));
  const auto cluster = flags.dumps.empty() ? std::make_unique<LiveCluster>(loadAccess(flags.cluster)) : nullptr;
  printPolicyWarnings(*rulebook, cluster.get());
  Audit audit(*rulebook, cluster.get(), {flags.cluster.ns, flags.fix, flags.removeLastDeadOwner});
  const auto add = [&](const Manifest& manifest) { audit.add(manifest); };
  std::vector<Unchecked> unchecked;
  if (cluster) {
    cluster->sweep(cluster->resources(unchecked),
                   {flags.cluster.ns, std::bind_front(&Audit::needsWholeObjects, &audit), Progress()}, add, unchecked);
  }
  for (const std::string& dump : flags.dumps) {
    // Most likely the command that was to make the dump failed.
    if (!readManifests(dump, add)) {
      throw InputError((dump == "-" ? "<stdin>" : dump) + ":1: the dump is empty");
    }
  }
  audit.judgeOwners();
  std::ranges::copy(audit.unchecked, std::back_inserter(unchecked));

  Outcomes outcomes(audit.fixes.size(), "planned");
  bool failed = false;
  for (std::size_t index = 0; flags.yes && index < outcomes.size(); ++index) {
    const std::string failure = audit.apply(audit.fixes[index]);
    outcomes[index] = failure.empty() ? "applied" : "failed: " + failure;
    failed = failed || !failure.empty();
  }
  if (flags.output == "json") {
    printJson(audit, outcomes, unchecked);
  } else {
    printText(flags, audit, outcomes, unchecked);
  }
  return failed ? 2 : exitCodeAfter(cluster.get(), exitCodeFor(audit.findings));
}

}  // namespace ownerguard
