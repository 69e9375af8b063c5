#include "server/offline/audit.h"

#include <sys/stat.h>

#include <algorithm>
#include <ctime>

#include "base/text.h"
#include "server/cli/commands.h"
#include "server/cli/common.h"
#include "server/offline/live_cluster.h"

namespace ownerguard {
namespace {

// In Unix seconds. A dump shows the cluster as it was when the file was written.
std::int64_t timeOf(const std::string& dump) {
  struct stat file{};
  return dump != "-" && stat(dump.c_str(), &file) == 0 ? file.st_mtime : std::time(nullptr);
}

void printText(const AuditFlags& flags, const Audit& audit, const std::vector<Unchecked>& unchecked) {
  for (const Reported& reported : audit.findings) {
    printFinding(std::cout, reported);
  }
  for (const Fix& fix : audit.fixes) {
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

void printJson(const Audit& audit, const std::vector<Unchecked>& unchecked) {
  JsonReport report(std::cout);
  report.findings(audit.findings);
  report.list("fixes");
  for (const Fix& fix : audit.fixes) {
    report.item(fix.json());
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
  audit.survey.time = timeOf("-");
  if (cluster) {
    cluster->sweep(cluster->resources(unchecked),
                   {flags.cluster.ns, std::bind_front(&Audit::needsWholeObjects, &audit), Progress()}, add, unchecked);
  }
  for (const std::string& dump : flags.dumps) {
    audit.survey.time = timeOf(dump);
    readDump(dump, add);
  }
  audit.judgeOwners(unchecked);
  std::ranges::copy(audit.unchecked, std::back_inserter(unchecked));

  if (flags.yes) {
    std::ranges::for_each(audit.fixes, std::bind_front(&Audit::apply, &audit));
  }
  if (flags.output == "json") {
    printJson(audit, unchecked);
  } else {
    printText(flags, audit, unchecked);
  }
  return std::ranges::any_of(audit.fixes, &Fix::hasFailed) ? 2
                                                           : exitCodeAfter(cluster.get(), exitCodeFor(audit.findings));
}

}  // namespace ownerguard
