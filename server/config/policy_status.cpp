#include "server/config/policy_status.h"

#include <algorithm>
#include <ctime>

#include "base/json.h"
#include "base/text.h"
#include "base/time.h"

namespace ownerguard {
namespace {

struct State {
  bool isReady = true;
  std::string reason = "InForce";
  std::string message{};
  std::string mode{};
};

State overriddenBy(const std::string& location) {
  return {false, "Overridden", location + " has the same name, and a file wins"};
}

State stateOfException(const std::string& name, const std::string& location, const Settings& settings) {
  const auto found = std::ranges::find(settings.exceptions, name, &Exception::name);
  if (found == settings.exceptions.end()) {
    return {false, "Expired", "it has no effect, and can be deleted"};
  }
  return found->location == location ? State() : overriddenBy(found->location);
}

State stateOfPolicy(const std::string& name, const std::string& location, const Rulebook& rulebook) {
  if (const Rulebook::Listing& listing = rulebook.listing(name, location); listing.location != location) {
    return overriddenBy(listing.location);
  }
  const auto policy = std::ranges::find(rulebook.policies(), name, &Policy::name);
  if (policy == rulebook.policies().end()) {
    return {.reason = "Off", .mode = "off"};
  }
  State state{.mode = std::string(nameOf(policy->mode))};
  const auto isObserved = [&](const PolicyRule& rule) {
    return Modes::decide(rulebook.settings(), BoundRule{&*policy, &rule}).isObserved;
  };
  if (std::ranges::any_of(policy->rules, isObserved) || (policy->repair && rulebook.settings().observes(name))) {
    state.reason = "Observed";
    state.message = "it denies and repairs only in the namespaces that `enforce` names";
  }
  return state;
}

State stateOf(Value object, const PolicyObjects& loaded, const Rulebook& rulebook,
              const std::vector<std::string>& warnings) {
  const std::string name = object["metadata"]["name"].string();
  const std::string location = locationOf(object);
  const std::string prefix = location + ": ";
  if (const auto skipped = std::ranges::find(loaded.skipped(), location, &PolicyObjects::Skipped::location);
      skipped != loaded.skipped().end()) {
    return {false, "Invalid", skipped->why.substr(prefix.size())};
  }
  State state = object["kind"].text() == "Exception" ? stateOfException(name, location, rulebook.settings())
                                                     : stateOfPolicy(name, location, rulebook);
  for (const std::string& warning : warnings) {
    if (warning.starts_with(prefix)) {
      state.reason = state.isReady ? "Warnings" : state.reason;
      state.message += (state.message.empty() ? "" : "; ") + warning.substr(prefix.size());
    }
  }
  return state;
}

}  // namespace

std::string statusPatchFor(Value object, const PolicyObjects& loaded, const Rulebook& rulebook,
                           const std::vector<std::string>& warnings, const std::vector<std::string>& tooLarge) {
  if (std::ranges::count(loaded.texts(), PolicyObjects::textOf(object)) == 0) {
    return "";
  }
  State state = stateOf(object, loaded, rulebook, warnings);
  if (state.isReady && !state.mode.empty() && std::ranges::count(tooLarge, object["metadata"]["name"].text()) > 0) {
    state.isReady = false;
    state.reason = "TooLarge";
  }
  const std::vector<Value> conditions = object["status"]["conditions"].items();
  const Value stored = conditions.empty() ? Value() : conditions.front();
  const std::string_view truth = state.isReady ? "True" : "False";
  const std::string_view since = stored["status"].text() == truth ? stored["lastTransitionTime"].text() : "";
  const std::int64_t generation = object["metadata"]["generation"].integer().value_or(0);
  const Json ready{{"type", "Ready"},
                   {"status", truth},
                   {"reason", state.reason},
                   {"message", printable(state.message, 4096)},
                   {"observedGeneration", generation},
                   {"lastTransitionTime", since.empty() ? formatTimestamp(std::time(nullptr)) : std::string(since)}};
  if (documentOf(ready).root() == stored && object["status"]["mode"].text() == state.mode) {
    return "";
  }
  return textOf({{"metadata", {{"resourceVersion", object["metadata"]["resourceVersion"].text()}}},
                 {"status",
                  {{"observedGeneration", generation},
                   {"mode", state.mode.empty() ? Json() : Json(state.mode)},
                   {"conditions", Json::array({ready})}}}});
}

}  // namespace ownerguard
