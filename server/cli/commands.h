#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/config/configuration.h"
#include "server/kube/access.h"

// Each command returns its exit code, and throws for input that it cannot use.
namespace ownerguard {

// How the API server calls us.
struct EndpointFlags {
  std::string url{};
  std::string service{};
  std::string failurePolicy = "Ignore";
  int timeoutSeconds = 2;
};

struct ServeFlags {
  std::string listen{};
  std::string metricsListen{};
  std::string certDir{};
  std::vector<std::string> certHosts{};
  std::string clientCa{};
  ClusterFlags cluster{};
  std::string drain{};
  bool selfRegister = false;
  std::string report{};
  // The rest is for an installation that the server looks after.
  std::string configurations{};
  EndpointFlags endpoint{};
  std::string revision{};
  std::string certSecret{};
  std::string certLifetime = "8760h";
  std::string caOverlap = "5m";
  std::string syncInterval = "5s";
};

int serve(const ServeFlags& flags, SettingsFlags settings);

struct SelfCheckFlags {
  ClusterFlags cluster{};
  std::string wait = "0s";
};

int selfCheck(const SelfCheckFlags& flags);

struct CertsFlags {
  std::string path{};
  std::vector<std::string> hosts{};
  std::string lifetime = "87600h";
  std::string output = "text";
};

int generateCertificates(const CertsFlags& flags);
int inspectCertificates(const CertsFlags& flags);

struct ManifestsFlags {
  EndpointFlags endpoint{};
  std::string caFile{};
  bool crds = false;
};

int manifests(const ManifestsFlags& flags, SettingsFlags settings);

struct CheckFlags {
  std::vector<std::string> files{};
  std::vector<std::string> inventory{};
  std::string old{};
  std::vector<std::string> base{};
  std::string subresource{};
  std::string user{};
  std::vector<std::string> groups{};
  ClusterFlags cluster{};
  bool live = false;
  std::string output = "text";
};

int check(const CheckFlags& flags, const SettingsFlags& settings);

struct TestFlags {
  std::vector<std::string> paths{};
  std::string junit{};
};

int runTests(const TestFlags& flags, SettingsFlags settings);

struct RunFlags {
  bool envtest = false;
  bool start = false;
  std::vector<std::string> injected{};  // Kinds, where `*` is all.
  std::string junit{};
  std::string report{};
  std::vector<std::string> command{};
};

int runCommand(const RunFlags& flags, const SettingsFlags& settings);

// The exit code, where this process is one that `run` has started as a guard.
std::optional<int> serveRun(const std::vector<std::string>& arguments);

struct AuditFlags {
  std::vector<std::string> dumps{};
  ClusterFlags cluster{};
  bool fix = false;
  bool yes = false;
  bool removeLastDeadOwner = false;
  bool publish = false;
  std::string output = "text";
};

int audit(const AuditFlags& flags, const SettingsFlags& settings);

struct ImpactFlags {
  std::string target{};
  std::vector<std::string> dumps{};
  ClusterFlags cluster{};
  std::string cascade = "background";
  std::string output = "tree";
};

int impact(const ImpactFlags& flags, const SettingsFlags& settings);

struct ExposureFlags {
  std::string target{};
  std::vector<std::string> dumps{};
  ClusterFlags cluster{};
  bool onlyHeld = false;
  std::string output = "text";
};
int exposure(const ExposureFlags& flags, const SettingsFlags& settings);

struct LearnFlags {
  std::vector<std::string> dumps{};
  ClusterFlags cluster{};
};

int learn(const LearnFlags& flags);

struct RelinkFlags {
  std::string backup{};
  std::vector<std::string> dumps{};
  ClusterFlags cluster{};
  bool yes = false;
  std::string output = "text";
};

int relink(const RelinkFlags& flags, const SettingsFlags& settings);

struct TrashFlags {
  ClusterFlags cluster{};
  std::string output = "text";
  std::vector<std::string> names{};
  bool all = false;
  std::string to{};
  bool replace = false;
  bool yes = false;
};
int showTrash(const TrashFlags& flags);
int restoreFromTrash(const TrashFlags& flags);
int purgeTrash(const TrashFlags& flags);

struct ExplainFlags {
  std::string name{};
  ClusterFlags cluster{};
  bool live = false;
};

int explain(const ExplainFlags& flags, const SettingsFlags& settings);

struct SummaryFlags {
  std::vector<std::string> files{};
  std::string output = "text";
};

int summary(const SummaryFlags& flags);

// Runs a parser on a flag's value, and names the flag in its error.
template <typename Parse>
auto parseFlag(const std::string& flag, const std::string& value, Parse parse) {
  try {
    return parse(value);
  } catch (const InputError& error) {
    throw InputError(flag + ": " + error.what());
  }
}

}  // namespace ownerguard
