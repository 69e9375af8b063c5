#include <iostream>

#include "base/files.h"
#include "base/text.h"
#include "base/yaml.h"
#include "server/cli/commands.h"
#include "server/cli/common.h"
#include "server/cli/flag_values.h"
#include "server/registration/backstop.h"

namespace ownerguard {
namespace {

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
  if (flags.crds) {
    std::cout << policyDefinitions();
    return 0;
  }
  if (flags.caFile.empty()) {
    throw InputError("--ca-file is required");
  }
  Endpoint endpoint = parseEndpoint(flags.endpoint);
  settings.ownNamespace = endpoint.serviceNamespace;
  const auto rulebook = makeRulebook(settings, readConfiguration(settings));
  endpoint.ca = parseFlag("--ca-file", flags.caFile, readCa);
  printPolicyWarnings(*rulebook);

  std::vector<std::string> documents;
  for (const std::string& json : manifestsOf(*rulebook, endpoint)) {
    documents.push_back(writeYaml(Document::parse(json).root()));
  }
  std::cout << join(documents, "---\n");
  return 0;
}

}  // namespace ownerguard
