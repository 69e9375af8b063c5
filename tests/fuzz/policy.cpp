// Any policy or settings file is refused with its name, or can be put in force and registered.

#include "policies/load/policy_source.h"
#include "policies/load/settings.h"
#include "server/registration/match_conditions.h"
#include "tests/fuzz/fuzz.h"

namespace ownerguard::fuzz {

void run(std::string_view input) {
  const Source source{"fuzzed.yaml", std::string(input)};
  try {
    const Rulebook rulebook = input.find("kind: Settings") == std::string_view::npos
                                  ? Rulebook({}, combine({packSource(), fileSource({source})}).policies)
                                  : Rulebook(loadSettings(source).settings, packSource()->load().policies);
    for (const Phase phase : {Phase::mutating, Phase::validating}) {
      require(policyCondition(rulebook, phase).size() < 100'000, "the API server can parse the condition");
    }
    require(!guardedDeleteCondition(rulebook).empty(), "there is a condition");
  } catch (const InputError& error) {
    require(std::string_view(error.what()).starts_with(source.name), "an error names the file");
  }
}

}  // namespace ownerguard::fuzz
