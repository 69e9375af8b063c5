#include "policies/trash/forecast.h"

#include <algorithm>

#include "policies/model/volumes.h"

namespace ownerguard {

Gate findGate(Evidence& evidence) {
  const ObjectAnswer binding = evidence.findNamed(kGateBindingKind, "", kGateName, true);
  if (!binding.object) {
    return {binding.presence};
  }
  const Value content = binding.object->content.root();
  if (std::ranges::count(content["spec"]["validationActions"].strings(), "Deny") == 0) {
    return {Presence::absent};
  }
  const Value annotations = content["metadata"]["annotations"];
  return {evidence.findNamed(kGatePolicyKind, "", kGateName, true).presence,
          {parseKeepFor(annotations[kKeepForAnnotation].text()).value_or(TrashTerms().keepFor),
           parseKeepFor(annotations[kMaxKeepForAnnotation].text()).value_or(TrashTerms().maxKeepFor)}};
}

std::optional<TrashTerms> TrashForecast::termsInForce() {
  const bool isStated = settings_.enabled.value_or(false);
  if (settings_.enabled == false || (isStated && !isServer_)) {
    return isStated ? std::optional(settings_.terms) : std::nullopt;
  }
  const Gate gate = findGate(evidence_);
  if (gate.presence == Presence::present || (gate.presence == Presence::unknown && isStated)) {
    return isServer_ ? settings_.terms : gate.terms;
  }
  return {};
}

std::int64_t TrashForecast::keptFor(const Deleted& deleted) {
  const auto terms = isRetained(deleted.volume) ? std::nullopt : termsInForce();
  if (!terms) {
    return 0;
  }
  const auto [keeping, doubt] = evidence_.ask([&] { return keepingOf(deleted, *terms, now_, evidence_); });
  // Few dumps hold the StorageClasses.
  return doubt && isServer_ ? 0 : keeping.seconds;
}

}  // namespace ownerguard
