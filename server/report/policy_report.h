#pragma once

#include <map>

#include "server/input/live_cluster.h"
#include "server/report/report.h"

// Findings as the Kubernetes policy working group's PolicyReports.
namespace ownerguard {

// By namespace, where "" has the ClusterPolicyReport. Each is bounded in size, with the worst results and true totals.
using PolicyReports = std::map<std::string, Json>;

PolicyReports policyReportsOf(const std::vector<Reported>& findings);
Json emptyPolicyReport(const std::string& ns);

// Stores an audit's reports, in one namespace or in all.
class ReportPublisher {
 public:
  // Throws InputError where the cluster does not serve them.
  ReportPublisher(LiveCluster& cluster, std::string ns);

  // Also removes our earlier ones that these do not replace. Returns the failures.
  std::vector<std::string> publish(const PolicyReports& reports);

 private:
  std::string pathOf(const std::string& ns) const;

  LiveCluster& cluster_;
  std::string ns_;
  std::vector<ApiResource> resources_;  // The namespaced one first.
};

}  // namespace ownerguard
