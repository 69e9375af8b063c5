#include "server/run/run_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace ownerguard {
namespace {

constexpr std::ptrdiff_t kShownPerRule = 5;

using Findings = decltype(Journal::findings);

std::string describe(const Findings::value_type& finding) {
  const auto& [key, entry] = finding;
  return fmt::format("{}, by {}, {}", key.subject.describe(), key.writer.describe(), counted(entry.count, "time"));
}

void printGroup(std::ostream& out, Findings::const_iterator first, Findings::const_iterator end) {
  const Advice advice = adviceIn(first->second.message);
  out << fmt::format("\n{} ({}): {}\n", first->first.rule, nameOf(first->first.mode), printable(advice.problem, 1024));
  const std::ptrdiff_t size = std::distance(first, end);
  std::for_each_n(first, std::min(size, kShownPerRule), [&](const auto& one) { out << "  " << describe(one) << '\n'; });
  if (size > kShownPerRule) {
    out << fmt::format("  and {} more\n", size - kShownPerRule);
  }
  if (!advice.fix.empty()) {
    out << "  fix: " << printable(advice.fix, 1024) << '\n';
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
  for (auto first = journal.findings.begin(); first != journal.findings.end();) {
    const auto end = std::find_if(first, journal.findings.end(), [&](const auto& other) {
      return other.first.rule != first->first.rule || other.first.mode != first->first.mode;
    });
    printGroup(out, first, end);
    first = end;
  }
  out << '\n';
  printUnchecked(out, {journal.unchecked.begin(), journal.unchecked.end()});
  const std::size_t audited = journal.findings.size() - journal.faults();
  out << fmt::format(
      "ownerguard: {} in {}{}{}\n", counted(journal.faults(), "fault"), counted(journal.writes, "write"),
      journal.injectedConflicts == 0 ? "" : ", " + counted(journal.injectedConflicts, "conflict") + " injected",
      audited == 0 ? "" : ", " + counted(audited, "finding") + " in audit mode");
}

std::vector<TestOutcome> outcomesOf(const Journal& journal, std::vector<std::string> failures) {
  std::vector<TestOutcome> outcomes{{"the command passes under guard", "run", 0, std::move(failures)}};
  for (const auto& finding : journal.findings) {
    if (const auto& [key, entry] = finding; key.mode >= Mode::warn) {
      outcomes.push_back(
          {key.subject.describe() + ", by " + key.writer.describe(), key.rule, 0, {describe(finding), entry.message}});
    }
  }
  return outcomes;
}

}  // namespace ownerguard
