#include "server/kube/access.h"

#include <cstdlib>

#include "certs/issue.h"
#include "policies/format/field.h"
#include "policies/model/text.h"
#include "server/base64.h"
#include "server/files/read_file.h"

namespace ownerguard {
namespace {

// A kubeconfig keeps contexts, clusters and users in lists of `{name, <section>}`.
Field findNamed(const Field& config, const std::string& section, const Field& name) {
  for (const Field& item : config[section + 's'].items()) {
    if (item["name"].textOr("") == name.text()) {
      return item[section];
    }
  }
  name.fail("there is no " + section + " named " + inQuotes(name.text()));
}

// PEM that is given inline as `<key>-data`, or in the file named by `<key>`.
std::string readPem(const Field& section, const std::string& key, const std::string& kubeconfig) {
  const bool isInline = !section[key + "-data"].textOr("").empty();
  const Field field = section[isInline ? key + "-data" : key];
  if (field.textOr("").empty()) {
    return "";
  }
  std::string pem =
      isInline ? decodeBase64(field.text()).value_or("")
               : field.parsed([&](const std::string& path) { return readFile(besideFile(kubeconfig, path)).text; });
  if (pem.find("-----BEGIN ") == std::string::npos) {
    field.fail(isInline ? "is not PEM in base64" : "the file is not PEM");
  }
  return pem;
}

// Ignoring one of these would connect as somebody else, or not at all.
void refuseUnsupported(const Field& section, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    if (section[key].isMap() || !section[key].textOr("").empty()) {
      section[key].fail("is not supported; connect directly, with a token or a client certificate");
    }
  }
}

void readUser(const Field& user, const std::string& kubeconfig, ClusterAccess& access) {
  refuseUnsupported(user, {"exec", "auth-provider", "username", "as"});
  access.token = user["token"].textOr("");
  if (const Field file = user["tokenFile"]; !file.textOr("").empty()) {
    access.tokenFile = besideFile(kubeconfig, file.text());
    access.token = file.parsed([&](const std::string&) { return readWord(access.tokenFile); });
  }
  access.clientCertificate = readPem(user, "client-certificate", kubeconfig);
  access.clientKey = readPem(user, "client-key", kubeconfig);
  if (!access.clientCertificate.empty() || !access.clientKey.empty()) {
    if (const std::string problem = certs::findProblem({access.clientCertificate, access.clientKey});
        !problem.empty()) {
      user.fail("client-certificate and client-key: " + problem);
    }
  }
}

std::string environment(const char* name) {
  const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets variables.
  return value != nullptr ? value : "";
}

}  // namespace

ClusterAccess loadKubeconfig(const std::string& path) {
  const std::vector<Field> documents = Field::documents(readFile(path));
  if (documents.empty()) {
    throw InputError(path + ":1: the kubeconfig is empty");
  }
  const Field& config = documents.front();
  const Field context = findNamed(config, "context", config.required("current-context"));
  const Field cluster = findNamed(config, "cluster", context.required("cluster"));
  refuseUnsupported(cluster, {"proxy-url"});

  ClusterAccess access{.server = cluster.required("server").parsed(Url::parse),
                       .ca = readPem(cluster, "certificate-authority", path),
                       .tlsServerName = cluster["tls-server-name"].textOr("")};
  access.skipTlsVerify = cluster["insecure-skip-tls-verify"].isSet() && cluster["insecure-skip-tls-verify"].boolean();
  if (!context["user"].textOr("").empty()) {
    readUser(findNamed(config, "user", context["user"]), path, access);
  }
  return access;
}

ClusterAccess loadServiceAccount(const std::string& directory) {
  const std::string host = environment("KUBERNETES_SERVICE_HOST");
  const auto port = parseInteger(environment("KUBERNETES_SERVICE_PORT"));
  if (host.empty() || !port) {
    throw InputError("there is no cluster to look owners up in: pass --kubeconfig, or run in a pod");
  }
  return {.server = {.address = {host, static_cast<int>(*port)}},
          .ca = readFile(directory + "/ca.crt").text,
          .token = readWord(directory + "/token"),
          .tokenFile = directory + "/token",
          .podNamespace = readWord(directory + "/namespace")};
}

std::string readWord(const std::string& path) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::string text = readFile(path).text;
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string::npos) {
    throw InputError(path + ": the file is empty");
  }
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

}  // namespace ownerguard
