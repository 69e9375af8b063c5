#include "server/registration/self_check.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/json.h"
#include "server/webhook/handler.h"

namespace ownerguard {

ProbeResult sendProbe(Api& api, const std::string& ns, const std::string& value) {
  // An Event is the one thing that ownerguard may create.
  const Json event{{"metadata", {{"name", "ownerguard-probe"}, {"labels", {{kProbeLabel, value}}}}},
                   {"involvedObject", {{"namespace", ns}}}};
  const ApiResponse response =
      api.sendOne({"/api/v1/namespaces/" + urlEncode(ns) + "/events?dryRun=All", textOf(event), "POST"});
  // A webhook that fails closed makes it a 500.
  ProbeResult result{.failure = response.failure, .wasTried = response.ok() || response.status == 500};
  for (const Phase phase : {Phase::mutating, Phase::validating}) {
    const bool answered = std::ranges::any_of(response.warnings, [&](const std::string& warning) {
      return warning.find(probeWarning(phase)) != std::string::npos;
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
