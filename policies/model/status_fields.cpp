#include "policies/model/status_fields.h"

#include <map>

#include "base/text.h"

namespace ownerguard {
namespace {

constexpr int kDeepestStatusField = 4;

// The two are known to differ.
void collectDifferences(Value before, Value after, const std::string& path, int depth,
                        std::vector<std::string>& paths) {
  const auto mapOrUnset = [](Value value) { return value.isMap() || !value.isSet(); };
  if (depth == kDeepestStatusField || !mapOrUnset(before) || !mapOrUnset(after)) {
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

}  // namespace

std::vector<std::string> changedStatusFields(const Write& write) {
  std::vector<std::string> paths;
  if (const Value before = write.oldObject["status"], after = write.object["status"]; before != after) {
    collectDifferences(before, after, "status", 0, paths);
  }
  return paths;
}

}  // namespace ownerguard
