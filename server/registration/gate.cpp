#include "server/registration/gate.h"

#include <fmt/format.h>

#include "base/field.h"
#include "base/time.h"
#include "policies/trash/forecast.h"
#include "policies/trash/volume.h"

namespace ownerguard {
namespace {

Value gateSpec() {
  static const Document spec = toDocument(Field::documents(gateSource()).front());
  return spec.root();
}

Json gateObject(const GroupKind& kind, const Json& spec) {
  return {{"apiVersion", kind.group + "/v1"},
          {"kind", kind.kind},
          {"metadata", {{"name", kGateName}, {"labels", {{"app.kubernetes.io/name", "ownerguard"}}}}},
          {"spec", spec}};
}

}  // namespace

std::vector<Json> gateObjects(const TrashTerms& terms) {
  Json binding =
      gateObject(kGateBindingKind, {{"policyName", kGateName}, {"validationActions", Json::array({"Deny"})}});
  binding["metadata"]["annotations"] = {{kKeepForAnnotation, formatDuration(terms.keepFor)},
                                        {kMaxKeepForAnnotation, formatDuration(terms.maxKeepFor)}};
  return {gateObject(kGatePolicyKind, jsonOf(gateSpec())), binding};
}

cel::Expression trashedVolumeCondition() {
  // A DELETE has no object, and so no claimRef either.
  std::vector<cel::Expression> terms{fmt::format(
      "oldObject.?metadata.?labels[?{}].hasValue() && !object.?spec.?claimRef.hasValue()", jsonString(kTrashedLabel))};
  for (const Value validation : gateSpec()["validations"].items()) {
    terms.push_back(cel::negation(validation["expression"].string()));
  }
  return cel::anyOf(terms);
}

cel::Expression claimDeleteCondition() {
  return "oldObject.?spec.?volumeName.hasValue() && !oldObject.?metadata.?deletionTimestamp.hasValue()";
}

}  // namespace ownerguard
