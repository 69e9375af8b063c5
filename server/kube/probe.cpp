#include "server/kube/probe.h"

#include <fmt/format.h>

#include <algorithm>

#include "policies/model/text.h"

namespace ownerguard {

ProbeResult sendProbe(Api& api, const std::string& ns, const std::string& value) {
  // An Event is the one thing that ownerguard may create.
  const ApiRequest request{
      "/api/v1/namespaces/" + urlEncode(ns) + "/events?dryRun=All",
      fmt::format(
          R"({{"metadata":{{"name":"ownerguard-probe","labels":{{"{}":{}}}}},"involvedObject":{{"namespace":{}}}}})",
          kProbeLabel, jsonString(value), jsonString(ns)),
      "POST"};
  const ApiResponse response = api.sendOne(request);
  // A webhook that fails closed makes it a 500.
  ProbeResult result{.failure = response.failure, .wasTried = response.ok() || response.status == 500};
  for (const Phase phase : {Phase::mutating, Phase::validating}) {
    const bool answered = std::ranges::any_of(response.warnings, [&](const std::string& warning) {
      return warning.find(probeAnswer(phase)) != std::string::npos;
    });
    result.answered.at(static_cast<std::size_t>(phase)) = answered;
    if (!answered && result.failure.empty()) {
      result.failure = fmt::format(
          "the {} webhook did not answer a dry run: it is not registered, or the API server "
          "cannot reach it",
          nameOf(phase));
    }
  }
  return result;
}

}  // namespace ownerguard
