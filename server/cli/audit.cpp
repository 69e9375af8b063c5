#include "server/tools/audit/audit.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <ctime>

#include "base/text.h"
#include "server/cli/commands.h"
#include "server/cli/common.h"
#include "server/report/policy_report.h"
#include "server/report/review_formats.h"

namespace ownerguard {
namespace {

// In Unix seconds. A dump shows the cluster as it was when the file was written.
std::int64_t timeOf(const std::string& dump) {
  struct stat file{};
  return dump != "-" && stat(dump.c_str(), &file) == 0 ? file.st_mtime : std::time(nullptr);
}

// Each is told at once, so that an interrupted run leaves a record of what it changed.
void applyFixes(Audit& audit, const std::function<void(const Fix&)>& tell) {
  for (Fix& fix : audit.fixes) {
    audit.apply(fix);
    tell(fix);
    std::cout.flush();
  }
}

void reportAsText(const AuditFlags& flags, Audit& audit, const std::vector<Unchecked>& unchecked) {
  if (flags.yes) {
    applyFixes(audit, [](const Fix& fix) { fix.print(std::cout); });
  }
  for (const Reported& reported : audit.findings) {
    printFinding(std::cout, reported);
  }
  for (const Fix& fix : flags.yes ? std::span<const Fix>() : audit.fixes) {
    fix.print(std::cout);
  }
  printUnchecked(std::cout, unchecked);
  std::cout << fmt::format("Audited {} ({} more are exempt): {}. {} unchecked.\n", counted(audit.judged, "object"),
                           audit.exempt, countFindings(audit.findings), unchecked.size());
  if (flags.fix && !flags.yes) {
    std::cout << (audit.fixes.empty() ? "There is nothing that can safely be fixed.\n"
                                      : "Nothing was changed. On a live cluster, --yes applies this plan.\n");
  }
}

void reportAsJson(const AuditFlags& flags, Audit& audit, const std::vector<Unchecked>& unchecked) {
  JsonReport report(std::cout);
  const auto tell = [&](const Fix& fix) { report.item(fix.json()); };
  report.list("fixes");
  if (flags.yes) {
    applyFixes(audit, tell);
  } else {
    std::ranges::for_each(audit.fixes, tell);
  }
  report.findings(audit.findings);
  report.finish(unchecked);
}

void printPolicyReports(const AuditFlags& flags, const Audit& audit, const std::vector<Unchecked>& unchecked) {
  PolicyReports reports = policyReportsOf(audit.findings);
  // There is always one, for what was audited.
  reports.try_emplace(flags.cluster.ns, emptyPolicyReport(flags.cluster.ns));
  for (const char* separator = ""; const auto& [ns, report] : reports) {
    std::cout << std::exchange(separator, "---\n") << writeYaml(documentOf(report).root());
  }
  printUnchecked(std::cerr, unchecked);
}

int publish(ReportPublisher& publisher, const Setup& setup, const Audit& audit) {
  // They would pass for complete, and replace reports that are.
  if (setup.cluster->hasMetOutage() || !setup.configuration.objects) {
    throw InputError("--publish: nothing was stored, as not all could be read");
  }
  const PolicyReports reports = policyReportsOf(audit.findings);
  if (const std::vector<std::string> failures = publisher.publish(reports); !failures.empty()) {
    throw InputError("--publish: " + printable(firstFew(failures), 4096));
  }
  std::cerr << "Published " << counted(reports.size(), "report") << ".\n";
  return 0;
}

}  // namespace

int audit(const AuditFlags& flags, const SettingsFlags& settings) {
  if (flags.output == "sarif" && flags.dumps.empty()) {
    throw InputError(
        "-o sarif: each result needs a file and a line, so give -f; for a cluster there is -o policyreport");
  }
  if (flags.fix && flags.output != "text" && flags.output != "json") {
    throw InputError("--fix: -o " + flags.output + " cannot show the plan; use text or json");
  }
  const Setup setup(settings, flags.cluster, flags.dumps.empty());
  const auto& rulebook = setup.rulebook;
  const auto& cluster = setup.cluster;
  const auto publisher = flags.publish ? std::make_unique<ReportPublisher>(*cluster, flags.cluster.ns) : nullptr;
  Audit audit(*rulebook, cluster.get(), {flags.cluster.ns, flags.fix, flags.removeLastDeadOwner});
  const auto add = [&](const Manifest& manifest) { audit.add(manifest); };
  std::vector<Unchecked> unchecked;
  audit.survey.time = timeOf("-");
  std::set<GroupKind> unlisted;
  if (cluster) {
    unlisted = cluster->sweep(cluster->resources(unchecked),
                              {flags.cluster.ns, std::bind_front(&Audit::needsWholeObjects, &audit), Progress()}, add,
                              unchecked);
  }
  for (const std::string& dump : flags.dumps) {
    audit.survey.time = timeOf(dump);
    readDump(dump, add, &unchecked);
  }
  audit.judgeOwners(unlisted);
  std::ranges::copy(audit.unchecked, std::back_inserter(unchecked));

  if (flags.output == "json") {
    reportAsJson(flags, audit, unchecked);
  } else if (flags.output == "sarif") {
    printSarif(std::cout, *rulebook, audit.findings, {}, unchecked);
  } else if (flags.output == "markdown") {
    printMarkdown(std::cout, audit.findings, {}, unchecked);
  } else if (flags.output == "policyreport") {
    printPolicyReports(flags, audit, unchecked);
  } else {
    reportAsText(flags, audit, unchecked);
  }
  const int code = publisher ? publish(*publisher, setup, audit) : exitCodeFor(audit.findings);
  return std::ranges::any_of(audit.fixes, &Fix::hasFailed) ? 2 : exitCodeAfter(cluster.get(), code);
}

}  // namespace ownerguard
