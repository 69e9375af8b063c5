#include "server/tools/run/run_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace ownerguard {
namespace {

constexpr std::size_t kShownPerRule = 5;

using Entries = std::span<const FindingRecord::Entry* const>;

std::string describe(const FindingRecord::Entry& entry) {
  return fmt::format("{}, by {}, {}", entry.subject.describe(), entry.writer.describe(), counted(entry.count, "time"));
}

void printGroup(std::ostream& out, Entries group) {
  const Finding& first = group.front()->finding;
  out << fmt::format("\n{} ({}): {}\n", first.rule, nameOf(first.mode), printable(first.problem, 1024));
  for (const FindingRecord::Entry* const entry : group.first(std::min(group.size(), kShownPerRule))) {
    out << "  " << describe(*entry) << '\n';
  }
  if (group.size() > kShownPerRule) {
    out << fmt::format("  and {} more\n", group.size() - kShownPerRule);
  }
  if (!first.fix.empty()) {
    out << "  fix: " << printable(first.fix, 1024) << '\n';
  }
}

}  // namespace

std::string whyInconclusive(const Journal& journal, Stage stage) {
  if (journal.isIncomplete) {
    return "a guard was killed before it could report";
  }
  if (journal.writes > 0) {
    return "";
  }
  if (stage != Stage::envtest) {
    return "no write was seen. Does the command use the cluster in KUBECONFIG, outside kube-system?";
  }
  return journal.controlPlanes > 0
             ? "no write was seen"
             : "no write was seen, as the command started no control plane through TEST_ASSET_KUBE_APISERVER. A suite "
               "does not if it sets UseExistingCluster, DownloadBinaryAssets or the API server's Path";
}

void printRun(std::ostream& out, const Journal& journal) {
  const auto all = journal.sorted();
  for (auto first = all.begin(); first != all.end();) {
    const auto end = std::find_if(first, all.end(), [&](const FindingRecord::Entry* other) {
      return other->finding.rule != (*first)->finding.rule || other->finding.mode != (*first)->finding.mode;
    });
    printGroup(out, {first, end});
    first = end;
  }
  out << '\n';
  printUnchecked(out, {journal.record.unchecked.begin(), journal.record.unchecked.end()});
  const std::size_t audited = all.size() - journal.record.faults();
  out << fmt::format(
      "ownerguard: {} in {}{}{}\n", counted(journal.record.faults(), "fault"), counted(journal.writes, "write"),
      journal.injectedConflicts == 0 ? "" : ", " + counted(journal.injectedConflicts, "conflict") + " injected",
      audited == 0 ? "" : ", " + counted(audited, "finding") + " in audit mode");
}

std::vector<TestOutcome> outcomesOf(const Journal& journal, std::vector<std::string> failures) {
  std::vector<TestOutcome> outcomes{{"the command passes under guard", "run", 0, std::move(failures)}};
  for (const FindingRecord::Entry* const entry : journal.sorted()) {
    if (journal.record.isFault(*entry)) {
      outcomes.push_back({entry->subject.describe() + ", by " + entry->writer.describe(),
                          entry->finding.rule,
                          0,
                          {describe(*entry), entry->finding.message()}});
    }
  }
  return outcomes;
}

}  // namespace ownerguard
