#include "policies/model/managed_fields.h"

#include <vector>

#include "policies/model/text.h"

namespace ownerguard {

std::string lastStatusWriter(Value object) {
  std::string_view latest;
  std::vector<std::string> managers;
  for (const Value entry : object["metadata"]["managedFields"].items()) {
    // The API server prints these times in UTC, so they sort as text.
    const std::string_view time = entry["time"].text();
    if (!entry["fieldsV1"]["f:status"].isMap() || time < latest) {
      continue;
    }
    if (time > latest) {
      managers.clear();
      latest = time;
    }
    if (managers.size() < 3) {
      managers.push_back(inQuotes(entry["manager"].text()));
    }
  }
  return managers.empty() ? "another writer" : join(managers, " or ");
}

}  // namespace ownerguard
