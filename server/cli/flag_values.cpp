#include "server/cli/flag_values.h"

#include <fmt/format.h>

#include "base/address.h"
#include "base/environment.h"
#include "base/text.h"

namespace ownerguard {
namespace {

std::string parseUrl(const std::string& text) {
  const Url url = Url::parse(text);
  if (!url.secure) {
    throw InputError("the API server only calls https:// URLs");
  }
  if (url.path.ends_with("/mutate") || url.path.ends_with("/validate")) {
    throw InputError("leave out /mutate and /validate, which are added for you");
  }
  return text.substr(0, text.find_last_not_of('/') + 1);
}

Endpoint parseService(const std::string& text) {
  const std::size_t slash = text.find('/');
  const std::string ns = text.substr(0, slash);
  const Address service = slash == std::string::npos ? Address() : Address::parse(text.substr(slash + 1), 443);
  if (!isDnsLabel(ns) || !isDnsLabel(service.host) || service.port == 0) {
    throw InputError(inQuotes(text) + " is not NAMESPACE/NAME or NAMESPACE/NAME:PORT");
  }
  return {.serviceNamespace = ns, .serviceName = service.host, .servicePort = service.port};
}

}  // namespace

Endpoint parseEndpoint(const EndpointFlags& flags) {
  if (flags.url.empty() == flags.service.empty()) {
    throw InputError("give either --url or --service");
  }
  Endpoint endpoint = flags.url.empty() ? parseFlag("--service", flags.service, parseService)
                                        : Endpoint{parseFlag("--url", flags.url, parseUrl)};
  endpoint.failurePolicy = flags.failurePolicy;
  endpoint.timeoutSeconds = flags.timeoutSeconds;
  return endpoint;
}

Clock::duration parseDuration(const std::string& flag, const std::string& text, Clock::duration shortest) {
  using Seconds = std::chrono::duration<double>;
  const std::optional<double> seconds = secondsIn(text);
  if (!seconds) {
    throw InputError(fmt::format("{}: {} is not a duration such as 500ms, 30s, 5m or 720h", flag, inQuotes(text)));
  }
  if (Seconds(*seconds) < shortest || Seconds(*seconds) > std::chrono::years(100)) {
    throw InputError(fmt::format("{}: must be between {}s and 100 years", flag, Seconds(shortest).count()));
  }
  return std::chrono::round<Clock::duration>(Seconds(*seconds));
}

std::vector<std::string> parseCertificateHosts(const std::vector<std::string>& given) {
  std::vector<std::string> hosts{"localhost", "127.0.0.1", "::1"};
  for (const std::string& host : given) {
    if (!isDnsSubdomain(lowerCase(host)) && !isIpAddress(host)) {
      throw InputError("--cert-host: " + inQuotes(host) + " is neither a DNS name nor an IP address");
    }
    hosts.push_back(host);
  }
  return hosts;
}

bool namesKubeconfig(const ClusterFlags& flags) {
  return !flags.kubeconfig.empty() || !flags.context.empty() || !environment("KUBECONFIG").empty();
}

void requireName(const char* flag, const std::string& name, bool isValid) {
  if (!name.empty() && !isValid) {
    throw InputError(std::string(flag) + ": " + inQuotes(name) + " is not a valid name");
  }
}

ClusterAccess loadOwnAccess(const ClusterFlags& flags) {
  requireName("--namespace", flags.ns, isDnsLabel(flags.ns));
  ClusterAccess access = namesKubeconfig(flags) ? loadAccess(flags) : loadServiceAccount(flags.serviceAccountDir);
  access.ns = flags.ns.empty() ? access.ns : flags.ns;
  return access;
}

}  // namespace ownerguard
