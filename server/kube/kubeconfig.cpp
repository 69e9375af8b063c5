#include <algorithm>
#include <filesystem>
#include <sstream>

#include "base/environment.h"
#include "base/files.h"
#include "base/text.h"
#include "certs/issue.h"
#include "server/kube/access.h"
#include "server/kube/api.h"
#include "server/kube/exec_plugin.h"

namespace ownerguard {
namespace {

// Like kubectl, this skips the files that do not exist, unless one is named. With `mayBeNone`, that may be all of them.
std::vector<Field> readConfigs(const std::string& path, bool mayBeNone) {
  const std::string variable = path.empty() ? environment("KUBECONFIG") : "";
  const std::string single = path.empty() ? environment("HOME") + "/.kube/config" : path;
  std::vector<std::string> files;
  std::istringstream listed(variable);
  for (std::string file; std::getline(listed, file, ':');) {
    files.push_back(file);
  }
  if (files.empty()) {
    files.push_back(single);
  }
  if (!variable.empty() || mayBeNone) {
    std::error_code ignored;
    std::erase_if(files, [&](const std::string& file) { return !std::filesystem::exists(file, ignored); });
  }
  std::vector<Field> configs;
  for (const std::string& file : files) {
    std::ranges::copy(Field::documents(readFile(file), 0), std::back_inserter(configs));
  }
  if (configs.empty() && !mayBeNone) {
    throw InputError(files.empty() ? "KUBECONFIG: no such file: " + variable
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

std::string readProxy(const Field& field, const Url& server) {
  const std::string url = field.textOr("");
  if (!url.empty() && !matchesAny({"http://*", "https://*", "socks5://*"}, url)) {
    field.fail("must start with http://, https:// or socks5://");
  }
  const std::string proxy = url.empty() ? proxyFromEnvironment(server) : url;
  // kubectl leaves it to a SOCKS proxy to resolve the name, which curl calls socks5h.
  return proxy.starts_with("socks5://") ? "socks5h" + proxy.substr(proxy.find(':')) : proxy;
}

void readImpersonation(const Field& user, ClusterAccess& access) {
  const auto add = [&](const std::string& name, const Field& field) {
    if (const std::string value = field.textOr(""); !value.empty()) {
      access.headers.push_back("Impersonate-" + name + ": " + printable(value, std::string::npos));
    }
  };
  add("User", user["as"]);
  add("Uid", user["as-uid"]);
  for (const Field& group : user["as-groups"].items()) {
    add("Group", group);
  }
  for (const auto& [key, values] : user["as-user-extra"].entries()) {
    for (const Field& value : values.items()) {
      add("Extra-" + urlEncode(key), value);
    }
  }
}

void readUser(const Field& user, const Field& cluster, ClusterAccess& access) {
  readImpersonation(user, access);
  Credentials& credentials = access.credentials;
  credentials = {user["token"].textOr(""), readPem(user, "client-certificate"), readPem(user, "client-key")};
  if (const Field file = user["tokenFile"]; !file.textOr("").empty()) {
    file.parsed([&](const std::string& path) { useTokenFile(besideFile(file.file(), path), access); });
  } else if (const std::string name = user["username"].textOr(""); !name.empty() && credentials.token.empty()) {
    access.headers.push_back("Authorization: Basic " + encodeBase64(name + ':' + user["password"].textOr("")));
  } else if (const Field provider = user["auth-provider"]; provider.isSet()) {
    // Renewing it would use up the refresh token, which only works for whoever writes the new one back.
    credentials.token = provider["config"]["id-token"].textOr("");
    if (credentials.token.empty()) {
      provider.fail("is not supported without an id-token; run kubectl once, or use an exec plugin");
    }
  } else if (user["exec"].isSet() && credentials.token.empty()) {
    access.renew = [plugin = ExecPlugin(user["exec"], cluster, access.ca),
                    own = credentials](const std::stop_token& stop) {
      Credentials printed = plugin.run(stop);
      if (printed.clientKey.empty()) {
        printed.clientCertificate = own.clientCertificate;
        printed.clientKey = own.clientKey;
      }
      return printed;
    };
    credentials = access.renew({});
  }
  if (!credentials.clientCertificate.empty() || !credentials.clientKey.empty()) {
    if (const std::string problem = certs::findProblem({credentials.clientCertificate, credentials.clientKey});
        !problem.empty()) {
      user.fail("the client's certificate and key: " + problem);
    }
  }
}

}  // namespace

ClusterAccess loadAccess(const ClusterFlags& flags) {
  const std::vector<Field> configs =
      readConfigs(flags.kubeconfig, isInPod() && flags.kubeconfig.empty() && flags.context.empty());
  if (configs.empty()) {
    return loadServiceAccount(flags.serviceAccountDir);
  }
  const Field chosen = chooseContext(configs, flags.context);
  const Field cluster = follow(configs, "cluster", chosen.required("cluster"));
  ClusterAccess access{.server = cluster.required("server").parsed(Url::parse),
                       .ca = readPem(cluster, "certificate-authority"),
                       .tlsServerName = cluster["tls-server-name"].textOr(""),
                       .skipTlsVerify = cluster["insecure-skip-tls-verify"].isTrue()};
  if (const std::string& name = access.tlsServerName; name.find_first_of("/@?# ") != std::string::npos) {
    cluster["tls-server-name"].fail(inQuotes(name) + " is not a host name");
  }
  access.proxy = readProxy(cluster["proxy-url"], access.server);
  if (!chosen["namespace"].textOr("").empty()) {
    access.ns = chosen["namespace"].text();
  }
  // Like kubectl, it sends no credentials in the clear.
  if (access.server.secure && !chosen["user"].textOr("").empty()) {
    readUser(follow(configs, "user", chosen["user"]), cluster, access);
  }
  return access;
}

}  // namespace ownerguard
