#include "server/registration/certificate_secret.h"

#include <fmt/format.h>

#include "server/registration/secret_format.h"
#include "server/telemetry/log.h"

namespace ownerguard {
namespace {

constexpr const char* kRotateAnnotation = "ownerguard.dev/rotate";

}  // namespace

CertificateSecret::CertificateSecret(Api& api, const std::string& ns, const std::string& name, certs::Demand demand)
    : api_(api),
      description_(fmt::format("Secret {}/{}: ", ns, name)),
      path_("/api/v1/namespaces/" + urlEncode(ns) + "/secrets/" + urlEncode(name)),
      demand_(std::move(demand)) {}

CertificateSecret::Outcome CertificateSecret::sync(const std::function<bool(const certs::Bundle&)>& isTrusted) {
  const ApiResponse response = api_.sendOne({path_});
  if (!response.ok()) {
    return {description_ + response.failure};
  }
  const Value secret = response.body.root();
  const certs::Keyring stored = readKeyring(secret["data"]);
  const std::string problem = certs::findProblem(stored.current);
  if (!isOursToWrite(secret["data"])) {
    if (!problem.empty()) {
      return {description_ + problem + "; it holds data that this version did not write, so it is left alone"};
    }
    keyring_ = stored;
    return {};
  }
  // A Secret that was emptied, as `kubectl replace` does, gets back what clients already trust.
  const certs::Keyring base = problem.empty() || keyring_ == certs::Keyring() ? stored : keyring_;
  keyring_ = problem.empty() ? stored : keyring_;
  demand_.rotate = secret["metadata"]["annotations"][kRotateAnnotation].isSet();
  demand_.nextIsTrusted = !base.next.certificate.empty() && isTrusted(base.next);
  const certs::Keyring advanced = certs::advance(base, demand_, certs::now());
  return advanced == stored ? Outcome() : store(advanced, secret["metadata"]["resourceVersion"].text());
}

CertificateSecret::Outcome CertificateSecret::store(const certs::Keyring& keyring, std::string_view version) {
  const Json patch{{"metadata", {{"resourceVersion", version}, {"annotations", {{kRotateAnnotation, nullptr}}}}},
                   {"data", keyringPatch(keyring)}};
  const ApiResponse response = api_.sendOne({path_ + "?fieldManager=ownerguard", textOf(patch), "PATCH"});
  if (response.ok()) {
    keyring_ = keyring;
    log(Level::info, keyring.next.certificate.empty() ? "certificate stored" : "certificate staged");
  } else if (response.status != 409) {
    // Other errors may quote the patch, which holds a key.
    const bool isSafe = response.status == 0 || response.status == 403;
    return {description_ + (isSafe ? response.failure : fmt::format("the API server answered {}", response.status))};
  }
  return {.isChanging = true};
}

}  // namespace ownerguard
