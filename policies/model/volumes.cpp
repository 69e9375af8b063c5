#include "policies/model/volumes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace ownerguard {

bool isScratchClaim(const StoredObject& object) {
  const Owners& owners = object.owners;
  return object.self.is(kClaimKind) && owners.size() == 1 && (owners[0].is(kPodKind) || owners[0].is(kClaimKind));
}

bool isAnotherClaims(Value volume, const StoredObject& claim, Value claimContent) {
  const auto differs = [&](const char* key, std::string_view own) {
    const std::string_view named = volume["spec"]["claimRef"][key].text();
    return !named.empty() && !own.empty() && named != own;
  };
  return differs("namespace", claim.ns) || differs("name", claim.self.name) ||
         differs("uid", claimContent["metadata"]["uid"].text());
}

std::string reclaimPolicyOf(Value volume) {
  const std::string policy = volume["spec"]["persistentVolumeReclaimPolicy"].string();
  return policy.empty() ? "Retain" : policy;
}

double sizeOf(Value claim) {
  const Value capacity = claim["status"]["capacity"]["storage"];
  return bytesIn(capacity.isSet() ? capacity : claim["spec"]["resources"]["requests"]["storage"]);
}

double bytesIn(Value quantity) {
  const std::string text = quantity.string();
  double amount = quantity.number().value_or(0);
  const std::string_view unit(std::from_chars(text.data(), text.data() + text.size(), amount).ptr);
  if (unit.empty() || unit == "m") {
    return unit.empty() ? amount : amount / 1000;
  }
  const std::size_t power = std::string_view("KMGTPE").find(unit.front() == 'k' ? 'K' : unit.front()) + 1;
  return amount * std::pow(unit.ends_with('i') ? 1024 : 1000, static_cast<double>(power));
}

std::string describeSize(double bytes) {
  constexpr std::array kUnits{" bytes", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) {
    bytes /= 1024;
  }
  return fmt::format("{:g}{}", std::round(bytes * 10) / 10, kUnits.at(unit));
}

std::vector<std::pair<std::string, std::string>> usedBy(Value pod) {
  std::vector<std::pair<std::string, std::string>> used;
  const std::string_view phase = pod["status"]["phase"].text();
  if (phase == "Succeeded" || phase == "Failed" || pod["metadata"]["deletionTimestamp"].isSet()) {
    return used;
  }
  const auto add = [&](const char* kind, Value name) {
    if (std::pair entry{std::string(kind), name.string()}; name.isString() && std::ranges::count(used, entry) == 0) {
      used.push_back(std::move(entry));
    }
  };
  const Value spec = pod["spec"];
  for (const Value volume : spec["volumes"].items()) {
    add("PersistentVolumeClaim", volume["persistentVolumeClaim"]["claimName"]);
    add("Secret", volume["secret"]["secretName"]);
    add("ConfigMap", volume["configMap"]["name"]);
    for (const Value source : volume["projected"]["sources"].items()) {
      add("Secret", source["secret"]["name"]);
      add("ConfigMap", source["configMap"]["name"]);
    }
  }
  spec["imagePullSecrets"].forEachItem([&](Value secret) { add("Secret", secret["name"]); });
  for (const char* const key : {"initContainers", "containers", "ephemeralContainers"}) {
    for (const Value container : spec[key].items()) {
      for (const Value variable : container["env"].items()) {
        add("Secret", variable["valueFrom"]["secretKeyRef"]["name"]);
        add("ConfigMap", variable["valueFrom"]["configMapKeyRef"]["name"]);
      }
      for (const Value source : container["envFrom"].items()) {
        add("Secret", source["secretRef"]["name"]);
        add("ConfigMap", source["configMapRef"]["name"]);
      }
    }
  }
  return used;
}

}  // namespace ownerguard
