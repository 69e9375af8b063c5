#include <algorithm>
#include <iostream>
#include <sstream>

#include "base/mutex.h"
#include "base/text.h"
#include "server/cli/common.h"
#include "server/cli/flag_values.h"
#include "server/registration/self_registration.h"
#include "server/report/finding_record.h"
#include "server/serve/server.h"

namespace ownerguard {
namespace {

using namespace std::chrono_literals;

// A server that registers itself runs beside a test's control plane, and perhaps beside others like it.
Address listenAddress(const char* flag, const std::string& given, const char* usual, bool selfRegister) {
  const char* const fallback = selfRegister ? "127.0.0.1:0" : usual;
  return parseFlag(flag, given.empty() ? fallback : given,
                   [](const std::string& text) { return Address::parse(text); });
}

InstallationSync::Options syncOptions(const ServeFlags& flags, const std::string& ns) {
  requireName("--configurations", flags.configurations, isDnsSubdomain(flags.configurations));
  requireName("--cert-secret", flags.certSecret, isDnsSubdomain(flags.certSecret));
  InstallationSync::Options options{.endpoint = parseEndpoint(flags.endpoint),
                                    .ns = ns,
                                    .revision = flags.revision,
                                    .secret = flags.certSecret,
                                    .interval = parseDuration("--sync-interval", flags.syncInterval, 100ms),
                                    .caOverlap = parseDuration("--ca-overlap", flags.caOverlap, 1s)};
  Endpoint& endpoint = options.endpoint;
  endpoint.name = flags.configurations;
  options.host = endpoint.url.empty() ? endpoint.serviceName + '.' + endpoint.serviceNamespace + ".svc"
                                      : Url::parse(endpoint.url).address.host;
  // Every replica has to see each step of a rotation before the next, and all must fit in the last third of a lifetime.
  if (options.caOverlap < 2 * options.interval) {
    throw InputError("--ca-overlap: must be at least twice --sync-interval");
  }
  options.demand.lifetime =
      std::chrono::ceil<std::chrono::seconds>(parseDuration("--cert-lifetime", flags.certLifetime));
  if (!options.secret.empty() && options.demand.lifetime / 6 < options.caOverlap) {
    throw InputError("--cert-lifetime: must be at least six times --ca-overlap");
  }
  return options;
}

ServePlan planServing(const ServeFlags& flags) {
  const bool runsInPod = !namesKubeconfig(flags.cluster);
  ServePlan plan{.listen = listenAddress("--listen", flags.listen, ":8443", flags.selfRegister),
                 .metricsListen = listenAddress("--metrics-listen", flags.metricsListen, ":8080", flags.selfRegister),
                 .access = loadOwnAccess(flags.cluster),
                 .ownNamespace = runsInPod ? plan.access.ns : flags.cluster.ns,
                 .certificateHosts = parseCertificateHosts(flags.certHosts),
                 .certDir = flags.certDir,
                 .clientCa = flags.clientCa,
                 .selfRegister = flags.selfRegister};
  const char* const usualDrain = runsInPod && !flags.selfRegister ? "5s" : "0s";
  plan.drain = parseDuration("--drain", flags.drain.empty() ? usualDrain : flags.drain);
  if (flags.selfRegister) {
    requireTestControlPlane(plan.access, "--register");
  }
  if (flags.certDir.empty() && flags.certSecret.empty() && !flags.selfRegister) {
    throw InputError("--cert-dir is required");
  }
  std::vector<std::string>& hosts = plan.certificateHosts;
  if (!flags.configurations.empty()) {
    if (plan.ownNamespace.empty()) {
      throw InputError("--configurations: outside a pod, say with --namespace where ownerguard is installed");
    }
    InstallationSync::Options& options = plan.sync.emplace(syncOptions(flags, plan.ownNamespace));
    hosts.push_back(options.host);
    // Without the listen address, which may differ between replicas.
    options.demand.hosts = hosts;
  }
  if (!plan.listen.isWildcard() && std::ranges::count(hosts, plan.listen.host) == 0) {
    hosts.push_back(plan.listen.host);
  }
  return plan;
}

void writeFindings(const FindingRecord& record, const std::string& path) {
  std::vector<Reported> findings;
  for (const FindingRecord::Entry& entry : record.entries()) {
    findings.push_back({entry.finding, entry.subject});
  }
  std::ostringstream text;
  JsonReport report(text);
  report.findings(findings);
  report.finish({record.unchecked.begin(), record.unchecked.end()});
  writeReport("--report", path, text.str());
}

}  // namespace

int serve(const ServeFlags& flags, SettingsFlags settings) {
  // A bad path shows now, and an old report is never taken for this one.
  writeReport("--report", flags.report, "");
  const Configuration configuration = readConfiguration(settings);
  ServePlan plan = connectOrBlameFiles(settings, configuration, [&] { return planServing(flags); });
  settings.ownNamespace = plan.ownNamespace;
  Mutex mutex;
  FindingRecord record([](const Finding& finding) { return !finding.isNotice; });
  if (!flags.report.empty()) {
    plan.observer = [&](Phase, const Write& write, const Verdict& verdict) {
      const Lock lock(mutex);
      std::ranges::for_each(verdict.findings, [&](const Finding& one) { record.add({one, Subject::of(write), {}}); });
      record.add(verdict.lookups);
      return std::nullopt;
    };
  }
  // NOLINTNEXTLINE(performance-avoid-endl): a script waits for it.
  plan.onInForce = [] { std::cout << "ownerguard is in force" << std::endl; };
  runServer(std::move(plan), settings, configuration);
  writeFindings(record, flags.report);
  return record.faults() > 0 ? 1 : 0;
}

}  // namespace ownerguard
