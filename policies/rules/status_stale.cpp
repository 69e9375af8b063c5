// A status write must not carry an older resourceVersion than the stored object. Kubernetes refuses it too, but does
// not say who won or what the write would have changed.

#include <fmt/format.h>

#include "base/text.h"
#include "policies/model/managed_fields.h"
#include "policies/model/status_fields.h"
#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

std::optional<Fault> checkStatusStale(const RuleInput& input) {
  const Write& write = input.write;
  if (write.subresource.empty()) {
    // Where the kind has a status subresource, the API server ignores the status in this write.
    const KindAnswer& kind = input.evidence.kind({write.kind.group, write.version, write.kind.kind});
    if (kind.presence != Presence::present || kind.hasStatusSubresource) {
      return {};
    }
  }
  const std::vector<std::string> paths = changedStatusFields(write);
  return Fault{
      fmt::format(
          "this status is from resourceVersion {}, but {} is stored, so Kubernetes refuses it. Overtaken by {}; {}",
          write.object["metadata"]["resourceVersion"].text(), write.oldObject["metadata"]["resourceVersion"].text(),
          lastWriters(write).describe(),
          paths.empty() ? "no status field differs" : "differs in " + firstFew(paths, 5)),
      "Read the object again and recompute"};
}

}  // namespace

const Rule kStatusStale{"status-stale",   "A status write has no older resourceVersion than the stored object.",
                        Mode::deny,       Trigger::staleStatus,
                        checkStatusStale, Denial::conflict};

}  // namespace ownerguard
