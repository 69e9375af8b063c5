#include <fmt/format.h>

#include <filesystem>
#include <iostream>

#include "base/text.h"
#include "certs/directory.h"
#include "server/cli/commands.h"
#include "server/cli/flag_values.h"
#include "server/input/manifest.h"
#include "server/registration/secret_format.h"

namespace ownerguard {
namespace {

certs::Keyring readKeyringAt(const std::string& path) {
  if (std::error_code error; std::filesystem::is_directory(path, error)) {
    return {certs::readDirectory(path)};
  }
  if (path.ends_with(".crt") || path.ends_with(".pem") || path.ends_with(".key")) {
    throw InputError(path + ": give the directory that holds tls.crt and tls.key, or a Secret's manifest");
  }
  std::vector<certs::Keyring> keyrings;
  readManifestFile(path, [&](const Manifest& manifest) {
    if (manifest.kind == "Secret") {
      keyrings.push_back(readKeyring(manifest.object["data"]));
    }
  });
  if (keyrings.size() != 1) {
    throw InputError(fmt::format("{}: expected one Secret, and found {}", path, keyrings.size()));
  }
  return keyrings.front();
}

std::vector<std::string> problemsOf(const certs::Bundle& bundle, const std::vector<std::string>& hosts) {
  if (const std::string problem = certs::findProblem(bundle); !problem.empty()) {
    return {problem};
  }
  std::vector<std::string> problems;
  const certs::Certificate served = certs::describe(bundle.certificate).front();
  if (served.notAfter < certs::now() || served.notBefore > certs::now()) {
    problems.emplace_back(served.notAfter < certs::now() ? "it has expired" : "it is not valid yet");
  }
  if (!bundle.ca.empty() && !certs::isIssuedByItsCa(bundle)) {
    problems.emplace_back("no certificate in ca.crt issued it");
  }
  for (const std::string& host : hosts) {
    if (!certs::covers(bundle, {host})) {
      problems.push_back("it is not valid for " + printable(host, 253));
    }
  }
  return problems;
}

using Listing = std::vector<std::pair<std::string, certs::Certificate>>;

Listing list(const certs::Keyring& keyring) {
  Listing listing;
  for (const auto& [file, pem] :
       {std::pair{"tls.crt", keyring.current.certificate}, std::pair{"ca.crt", keyring.current.ca},
        std::pair{"next.tls.crt", keyring.next.certificate}, std::pair{"next.ca.crt", keyring.next.ca}}) {
    for (const certs::Certificate& certificate : certs::describe(pem)) {
      listing.emplace_back(file, certificate);
    }
  }
  return listing;
}

void printListingAsJson(const Listing& listing, const std::vector<std::string>& problems) {
  Json entries = Json::array();
  for (const auto& [file, certificate] : listing) {
    entries.push_back({{"file", file},
                       {"subject", certificate.subject},
                       {"issuer", certificate.issuer},
                       {"hosts", certificate.hosts},
                       {"notBefore", certs::toText(certificate.notBefore)},
                       {"notAfter", certs::toText(certificate.notAfter)},
                       {"sha256", certificate.fingerprint}});
  }
  std::cout << textOf({{"certificates", entries}, {"problems", problems}}) << '\n';
}

void printListing(const Listing& listing, const std::vector<std::string>& problems) {
  for (const auto& [file, certificate] : listing) {
    std::cout << fmt::format("{}: {}\n  issuer   {}\n  valid    {} to {}\n  sha256   {}\n", file, certificate.subject,
                             certificate.issuer, certs::toText(certificate.notBefore),
                             certs::toText(certificate.notAfter), certificate.fingerprint);
    if (!certificate.hosts.empty()) {
      std::cout << "  hosts    " << printable(join(certificate.hosts, ", "), 4096) << '\n';
    }
  }
  std::cout << (problems.empty() ? "Fit to serve." : "Not fit to serve: " + join(problems, "; ") + '.') << '\n';
}

}  // namespace

int generateCertificates(const CertsFlags& flags) {
  const auto lifetime = parseDuration("--cert-lifetime", flags.lifetime, std::chrono::seconds(1));
  if (!certs::issueInto(flags.path, parseCertificateHosts(flags.hosts),
                        std::chrono::ceil<std::chrono::seconds>(lifetime))) {
    throw InputError(flags.path + " already holds tls.crt, tls.key or ca.crt, and nothing is ever overwritten");
  }
  return inspectCertificates(flags);
}

int inspectCertificates(const CertsFlags& flags) {
  const certs::Keyring keyring = readKeyringAt(flags.path);
  const std::vector<std::string> problems = problemsOf(keyring.current, flags.hosts);
  (flags.output == "json" ? printListingAsJson : printListing)(list(keyring), problems);
  return problems.empty() ? 0 : 1;
}

}  // namespace ownerguard
