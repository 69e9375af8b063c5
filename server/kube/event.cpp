#include "server/kube/event.h"

#include <fmt/format.h>

#include <ctime>

#include "base/json.h"

namespace ownerguard {

ApiRequest EventOn::request(const char* type, const std::string& reason, const std::string& occasion,
                            const std::string& message) const {
  const std::string time = formatTimestamp(std::time(nullptr));
  const Json event{
      {"metadata", {{"name", fmt::format("{}.{}.{}", lowerCase(reason), uid, occasion)}}},
      {"type", type},
      {"reason", reason},
      {"message", message},
      {"involvedObject", {{"apiVersion", apiVersion}, {"kind", kind}, {"namespace", ns}, {"name", name}, {"uid", uid}}},
      {"count", 1},
      {"source", {{"component", "ownerguard"}}},
      {"firstTimestamp", time},
      {"lastTimestamp", time}};
  // kubectl describe looks for a cluster-scoped object's Events in every namespace; by convention they go to default.
  return {"/api/v1/namespaces/" + urlEncode(ns.empty() ? "default" : ns) + "/events", textOf(event), "POST"};
}

}  // namespace ownerguard
