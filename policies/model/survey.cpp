#include "policies/model/survey.h"

#include <fmt/format.h>

#include "base/text.h"
#include "policies/model/volumes.h"

namespace ownerguard {

bool Survey::readsSpecOf(const GroupKind& kind) {
  return kind == kPodKind || kind.group == "batch" || (kind.group == "apps" && kind.kind != "ControllerRevision");
}

void Survey::note(const GroupKind& kind, const std::string& ns, Value object) {
  if (!readsSpecOf(kind)) {
    return;
  }
  const Value spec = object["spec"];
  // A ReplicaSet that was scaled to zero and a Job are history: their Pods speak for them.
  const Value pod = kind == kPodKind                                  ? object
                    : kind.kind == "CronJob"                          ? spec["jobTemplate"]["spec"]["template"]
                    : kind.kind == "ReplicaSet" || kind.kind == "Job" ? Value()
                                                                      : spec["template"];
  if (pod["spec"]["volumes"].isList()) {
    for (const auto& [usedKind, name] : usedBy(pod)) {
      if (usedKind == kClaimKind.kind) {
        mounted_.insert(fmt::format("{}/{}", ns, name));
      }
    }
  }
  spec["volumeClaimTemplates"].forEachItem([&](Value claim) {
    numbered_.insert(ns + '/' + claim["metadata"]["name"].string() + '-' + object["metadata"]["name"].string());
  });
}

bool Survey::isInUse(const std::string& ns, const std::string& claim) const {
  const std::size_t hyphen = claim.rfind('-');
  return mounted_.contains(ns + '/' + claim) ||
         (hyphen != std::string::npos && parseInteger(claim.substr(hyphen + 1)) &&
          numbered_.contains(ns + '/' + claim.substr(0, hyphen)));
}

}  // namespace ownerguard
