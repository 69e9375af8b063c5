// A status write must not carry an older resourceVersion than the stored object. Kubernetes refuses it too, but does
// not say who won or what the write would have changed.

#include <fmt/format.h>

#include <map>

#include "base/text.h"
#include "policies/model/managed_fields.h"
#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

constexpr int kMaxDepth = 4;

// The two are known to differ.
void collectDifferences(Value before, Value after, const std::string& path, int depth,
                        std::vector<std::string>& paths) {
  const auto mapOrUnset = [](Value value) { return value.isMap() || !value.isSet(); };
  if (depth == kMaxDepth || !mapOrUnset(before) || !mapOrUnset(after)) {
    paths.push_back(path);
    return;
  }
  std::map<std::string_view, std::pair<Value, Value>> fields;
  for (const auto& [key, value] : before.members()) {
    fields[key].first = value;
  }
  for (const auto& [key, value] : after.members()) {
    fields[key].second = value;
  }
  for (const auto& [key, values] : fields) {
    if (values.first != values.second) {
      collectDifferences(values.first, values.second, path + '.' + printable(key), depth + 1, paths);
    }
  }
}

std::optional<Fault> check(const RuleInput& input) {
  const Write& write = input.write;
  if (write.subresource.empty()) {
    // Where the kind has a status subresource, the API server ignores the status in this write.
    const KindAnswer& kind = input.evidence.kind({write.kind.group, write.version, write.kind.kind});
    if (kind.presence != Presence::present || kind.hasStatusSubresource) {
      return {};
    }
  }
  std::vector<std::string> paths;
  if (const Value before = write.oldObject["status"], after = write.object["status"]; before != after) {
    collectDifferences(before, after, "status", 0, paths);
  }
  return Fault{fmt::format(
      "this status is from resourceVersion {}, but {} is stored, so Kubernetes refuses it. "
      "Overtaken by {}; {}. Read the object again and recompute",
      write.object["metadata"]["resourceVersion"].text(), write.oldObject["metadata"]["resourceVersion"].text(),
      lastWriters(write).describe(), paths.empty() ? "no status field differs" : "differs in " + firstFew(paths, 5))};
}

}  // namespace

const Rule kStatusStale{"status-stale", "A status write has no older resourceVersion than the stored object.",
                        Mode::deny,     Trigger::staleStatus,
                        check,          Denial::conflict};

}  // namespace ownerguard
