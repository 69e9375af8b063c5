#include "server/registration/secret_format.h"

#include <algorithm>

#include "base/text.h"

namespace ownerguard {
namespace {

constexpr std::string_view kFormat = "1";

std::string decoded(Value value) { return decodeBase64(value.string()).value_or(""); }

certs::Bundle readBundle(Value data, const std::string& prefix) {
  return {decoded(data[prefix + "tls.crt"]), decoded(data[prefix + "tls.key"]), decoded(data[prefix + "ca.crt"])};
}

}  // namespace

certs::Keyring readKeyring(Value data) { return {readBundle(data, ""), readBundle(data, "next.")}; }

bool isOursToWrite(Value data) {
  return decoded(data["format"]) == kFormat ||
         std::ranges::all_of(data.members(), [](const Value::Member& member) { return member.second.text().empty(); });
}

Json keyringPatch(const certs::Keyring& keyring) {
  Json data{{"format", encodeBase64(kFormat)}};
  for (const auto& [prefix, bundle] : {std::pair{std::string(), keyring.current}, {"next.", keyring.next}}) {
    for (const auto& [key, pem] :
         {std::pair{"tls.crt", bundle.certificate}, {"tls.key", bundle.key}, {"ca.crt", bundle.ca}}) {
      data[prefix + key] = pem.empty() ? Json() : Json(encodeBase64(pem));
    }
  }
  return data;
}

}  // namespace ownerguard
