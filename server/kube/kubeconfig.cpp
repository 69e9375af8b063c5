#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "certs/issue.h"
#include "policies/model/text.h"
#include "server/base64.h"
#include "server/environment.h"
#include "server/files/read_file.h"
#include "server/kube/access.h"
#include "server/kube/exec_plugin.h"

namespace ownerguard {
namespace {

// Like kubectl, this skips the files in KUBECONFIG that do not exist.
std::vector<Field> readConfigs(const std::string& path) {
  std::vector<std::string> files;
  std::istringstream listed(path.empty() ? environment("KUBECONFIG") : "");
  for (std::string file; std::getline(listed, file, ':');) {
    if (std::error_code ignored; std::filesystem::exists(file, ignored)) {
      files.push_back(file);
    }
  }
  if (listed.str().empty()) {
    files.push_back(path.empty() ? environment("HOME") + "/.kube/config" : path);
  }
  std::vector<Field> configs;
  for (const std::string& file : files) {
    std::ranges::copy(Field::documents(readFile(file)), std::back_inserter(configs));
  }
  if (configs.empty()) {
    throw InputError(files.empty() ? "KUBECONFIG: no such file: " + listed.str()
                                   : files.front() + ":1: the kubeconfig is empty");
  }
  return configs;
}

// Contexts, clusters and users are lists of `{name, <section>}`. The first file that has the name wins.
std::optional<Field> findNamed(const std::vector<Field>& configs, const std::string& section, const std::string& name) {
  for (const Field& config : configs) {
    for (const Field& item : config[section + 's'].items()) {
      if (item["name"].textOr("") == name) {
        return item[section];
      }
    }
  }
  return {};
}

Field follow(const std::vector<Field>& configs, const std::string& section, const Field& name) {
  const auto found = findNamed(configs, section, name.text());
  if (!found) {
    name.fail("there is no " + section + " named " + inQuotes(name.text()));
  }
  return *found;
}

Field chooseContext(const std::vector<Field>& configs, const std::string& name) {
  if (name.empty()) {
    const auto chooser = std::ranges::find_if(
        configs, [](const Field& config) { return !config["current-context"].textOr("").empty(); });
    return follow(configs, "context",
                  (chooser == configs.end() ? configs.front() : *chooser).required("current-context"));
  }
  const auto found = findNamed(configs, "context", name);
  if (!found) {
    throw InputError("--context: " + configs.front().file() + " has no context named " + inQuotes(name));
  }
  return *found;
}

// PEM that is given inline as `<key>-data`, or in the file named by `<key>`.
std::string readPem(const Field& section, const std::string& key) {
  const bool isInline = !section[key + "-data"].textOr("").empty();
  const Field field = section[isInline ? key + "-data" : key];
  if (field.textOr("").empty()) {
    return "";
  }
  std::string pem =
      isInline ? decodeBase64(field.text()).value_or("")
               : field.parsed([&](const std::string& path) { return readFile(besideFile(field.file(), path)).text; });
  if (pem.find("-----BEGIN ") == std::string::npos) {
    field.fail(isInline ? "is not PEM in base64" : "the file is not PEM");
  }
  return pem;
}

// Ignoring one of these would connect as somebody else, or not at all.
void refuseUnsupported(const Field& section, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    if (section[key].isMap() || !section[key].textOr("").empty()) {
      section[key].fail("is not supported; connect directly, with a token, a client certificate or an exec plugin");
    }
  }
}

void useExecPlugin(const Field& exec, const Field& cluster, ClusterAccess& access) {
  const ExecPlugin plugin(exec, fmt::format(R"({{"server":{},"certificate-authority-data":"{}"}})",
                                            jsonString(cluster["server"].text()), encodeBase64(access.ca)));
  ExecPlugin::Credentials credentials = plugin.run();
  access.token = std::move(credentials.token);
  access.renewToken = [plugin] { return plugin.run().token; };
  if (!credentials.clientKey.empty()) {
    access.clientCertificate = std::move(credentials.clientCertificate);
    access.clientKey = std::move(credentials.clientKey);
  }
}

void readUser(const Field& user, const Field& cluster, ClusterAccess& access) {
  refuseUnsupported(user, {"auth-provider", "username", "as"});
  access.token.text = user["token"].textOr("");
  access.clientCertificate = readPem(user, "client-certificate");
  access.clientKey = readPem(user, "client-key");
  if (const Field file = user["tokenFile"]; !file.textOr("").empty()) {
    file.parsed([&](const std::string& path) { useTokenFile(besideFile(file.file(), path), access); });
  } else if (user["exec"].isSet() && access.token.text.empty()) {
    useExecPlugin(user["exec"], cluster, access);
  }
  if (!access.clientCertificate.empty() || !access.clientKey.empty()) {
    if (const std::string problem = certs::findProblem({access.clientCertificate, access.clientKey});
        !problem.empty()) {
      user.fail("the client's certificate and key: " + problem);
    }
  }
}

}  // namespace

ClusterAccess loadKubeconfig(const std::string& path, const std::string& context) {
  const std::vector<Field> configs = readConfigs(path);
  const Field chosen = chooseContext(configs, context);
  const Field cluster = follow(configs, "cluster", chosen.required("cluster"));
  refuseUnsupported(cluster, {"proxy-url"});

  ClusterAccess access{.server = cluster.required("server").parsed(Url::parse),
                       .ca = readPem(cluster, "certificate-authority"),
                       .tlsServerName = cluster["tls-server-name"].textOr("")};
  access.skipTlsVerify = cluster["insecure-skip-tls-verify"].isSet() && cluster["insecure-skip-tls-verify"].boolean();
  if (!chosen["namespace"].textOr("").empty()) {
    access.ns = chosen["namespace"].text();
  }
  if (!chosen["user"].textOr("").empty()) {
    readUser(follow(configs, "user", chosen["user"]), cluster, access);
  }
  return access;
}

}  // namespace ownerguard
