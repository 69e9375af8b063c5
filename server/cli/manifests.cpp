#include <iostream>

#include "policies/model/text.h"
#include "server/address.h"
#include "server/admission/registration.h"
#include "server/cli/commands.h"
#include "server/files/read_file.h"
#include "server/files/write_yaml.h"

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

std::string readCa(const std::string& path) {
  std::string pem = readFile(path).text;
  // The bundle is readable by anyone who may read webhook configurations.
  if (pem.find("PRIVATE KEY-----") != std::string::npos) {
    throw InputError(path + " holds a private key; give the CA's certificate alone");
  }
  if (pem.find("-----BEGIN CERTIFICATE-----") == std::string::npos) {
    throw InputError(path + " holds no PEM certificate");
  }
  return pem;
}

}  // namespace

int manifests(const ManifestsFlags& flags, SettingsFlags settings) {
  if (flags.url.empty() == flags.service.empty()) {
    throw InputError("give either --url or --service");
  }
  Endpoint endpoint = flags.url.empty() ? parseFlag("--service", flags.service, parseService)
                                        : Endpoint{parseFlag("--url", flags.url, parseUrl)};
  settings.ownNamespace = endpoint.serviceNamespace;
  const auto rulebook = makeRulebook(settings, readConfiguration(settings));
  endpoint.ca = parseFlag("--ca-file", flags.caFile, readCa);
  endpoint.failurePolicy = flags.failurePolicy;
  endpoint.timeoutSeconds = flags.timeoutSeconds;

  std::vector<std::string> documents;
  for (const std::string& json : webhookConfigurations(*rulebook, endpoint)) {
    documents.push_back(writeYaml(Document::parse(json).root()));
  }
  std::cout << join(documents, "---\n");
  return 0;
}

}  // namespace ownerguard
