#include "server/report/policy_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace ownerguard {
namespace {

const std::string kGroup = "wgpolicyk8s.io";
const std::string kVersion = "v1alpha2";
const std::string kName = "ownerguard-audit";
const std::string kManagedBy = "app.kubernetes.io/managed-by";
constexpr std::size_t kMaxResults = 1000;
// Half of what etcd takes by default.
constexpr std::size_t kMaxResultBytes = 768UL << 10U;

const char* verdictOf(const Finding& finding) {
  if (finding.repaired || !finding.exception.empty()) {
    return finding.repaired ? "pass" : "skip";
  }
  return finding.mode == Mode::deny ? "fail" : "warn";
}

// It has no time, so that a report that says the same is not stored again.
Json resultOf(const Reported& reported) {
  const auto& [finding, subject] = reported;
  Json resource{{"apiVersion", subject.apiVersion}, {"kind", subject.kind}, {"name", subject.name}};
  resource.update(subject.ns.empty() ? Json::object() : Json{{"namespace", subject.ns}});
  Json properties{{"mode", nameOf(finding.mode)}};
  properties.update(finding.exception.empty() ? Json::object() : Json{{"exception", finding.exception}});
  return {{"source", "ownerguard"},
          {"policy", finding.rule},
          {"rule", finding.rule},
          {"result", verdictOf(finding)},
          {"severity", finding.mode == Mode::deny   ? "high"
                       : finding.mode == Mode::warn ? "medium"
                                                    : "info"},
          {"message", printable(finding.message(), 1024)},
          {"resources", Json::array({resource})},
          {"properties", properties}};
}

bool isInTerminatingNamespace(const ApiResponse& response) {
  return std::ranges::any_of(response.body.root()["details"]["causes"].items(),
                             [](Value cause) { return cause["reason"].text() == "NamespaceTerminating"; });
}

}  // namespace

Json emptyPolicyReport(const std::string& ns) {
  Json metadata{{"name", kName}, {"labels", {{kManagedBy, "ownerguard"}}}};
  metadata.update(ns.empty() ? Json::object() : Json{{"namespace", ns}});
  return {{"apiVersion", kGroup + '/' + kVersion},
          {"kind", ns.empty() ? "ClusterPolicyReport" : "PolicyReport"},
          {"metadata", metadata},
          {"summary", {{"pass", 0}, {"fail", 0}, {"warn", 0}, {"error", 0}, {"skip", 0}}},
          {"results", Json::array()}};
}

PolicyReports policyReportsOf(const std::vector<Reported>& findings) {
  struct Tally {
    std::size_t bytes = 0;
    std::size_t omitted = 0;
  };
  PolicyReports reports;
  std::map<std::string, Tally> tallies;
  for (const Reported* const reported : worstFirst(findings)) {
    const std::string& ns = reported->subject.ns;
    Json& report = reports[ns];
    report = report.is_null() ? emptyPolicyReport(ns) : std::move(report);
    Json& total = report["summary"][verdictOf(reported->finding)];
    total = total.get<std::size_t>() + 1;
    Json result = resultOf(*reported);
    Tally& tally = tallies[ns];
    tally.bytes += textOf(result).size();
    if (report["results"].size() < kMaxResults && tally.bytes <= kMaxResultBytes) {
      report["results"].push_back(std::move(result));
    } else {
      report["metadata"]["annotations"]["ownerguard.dev/omitted-results"] = std::to_string(++tally.omitted);
    }
  }
  return reports;
}

ReportPublisher::ReportPublisher(LiveCluster& cluster, std::string ns) : cluster_(cluster), ns_(std::move(ns)) {
  for (const char* const kind : {"PolicyReport", "ClusterPolicyReport"}) {
    const KindAnswer& answer =
        resources_.emplace_back(cluster.shared().discovery.resolve({kGroup, kVersion, kind}, cluster.window())).answer;
    if (answer.presence != Presence::present) {
      throw InputError(
          fmt::format("--publish: {}/{} {}: {}", kGroup, kVersion, kind,
                      answer.presence == Presence::absent
                          ? "the cluster does not serve it; install its CRD, from kubernetes-sigs/wg-policy-prototypes"
                          : answer.why));
    }
    if (!ns_.empty()) {
      break;
    }
  }
}

std::string ReportPublisher::pathOf(const std::string& ns) const {
  return (ns.empty() ? resources_.back() : resources_.front()).collection(ns) + '/' + kName;
}

std::vector<std::string> ReportPublisher::publish(const PolicyReports& reports) {
  std::vector<std::string> failures;
  const auto send = [&](const ApiRequest& request) {
    // A Namespace that is going, or has gone since the sweep, needs no report.
    if (const ApiResponse response = cluster_.send(request);
        !response.ok() && response.status != 404 && !isInTerminatingNamespace(response)) {
      failures.push_back(response.failure);
    }
  };
  for (const auto& [ns, report] : reports) {
    send({pathOf(ns) + "?fieldManager=ownerguard&force=true", textOf(report), "APPLY"});
  }
  std::vector<std::string> outdated;
  for (const ApiResource& resource : resources_) {
    const std::string failure = cluster_.list(resource, ns_, true, [&](const Manifest& stored) {
      const std::string ns = stored.metadata()["namespace"].string();
      if (stored.self().name == kName && stored.metadata()["labels"][kManagedBy].text() == "ownerguard" &&
          !reports.contains(ns)) {
        outdated.push_back(ns);
      }
    });
    failures.insert(failures.end(), failure.empty() ? 0 : 1, failure);
  }
  for (const std::string& ns : outdated) {
    send({.path = pathOf(ns), .method = "DELETE"});
  }
  return failures;
}

}  // namespace ownerguard
