#include "server/kube/secret_format.h"

#include <fmt/format.h>

#include <algorithm>

#include "policies/model/text.h"
#include "server/base64.h"

namespace ownerguard {
namespace {

constexpr std::string_view kFormat = "1";

std::string decoded(Value value) { return decodeBase64(value.string()).value_or(""); }

certs::Bundle readBundle(Value data, const std::string& prefix) {
  return {decoded(data[prefix + "tls.crt"]), decoded(data[prefix + "tls.key"]), decoded(data[prefix + "ca.crt"])};
}

std::string bundlePatch(const certs::Bundle& bundle, std::string_view prefix) {
  const auto encoded = [](const std::string& pem) { return pem.empty() ? "null" : jsonString(encodeBase64(pem)); };
  return fmt::format(R"("{0}tls.crt":{1},"{0}tls.key":{2},"{0}ca.crt":{3})", prefix, encoded(bundle.certificate),
                     encoded(bundle.key), encoded(bundle.ca));
}

}  // namespace

certs::Keyring readKeyring(Value data) { return {readBundle(data, ""), readBundle(data, "next.")}; }

bool isOursToWrite(Value data) {
  return decoded(data["format"]) == kFormat ||
         std::ranges::all_of(data.members(), [](const Value::Member& member) { return member.second.text().empty(); });
}

std::string keyringPatch(const certs::Keyring& keyring) {
  return fmt::format(R"({{"format":"{}",{},{}}})", encodeBase64(kFormat), bundlePatch(keyring.current, ""),
                     bundlePatch(keyring.next, "next."));
}

}  // namespace ownerguard
