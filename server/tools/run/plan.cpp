#include "server/tools/run/plan.h"

#include "base/files.h"
#include "base/json.h"

namespace ownerguard {

RunPlan RunPlan::load(const std::filesystem::path& directory) {
  const Document document = Document::parse(readFile(directory / "plan.json").text);
  const Value plan = document.root();
  return {.settings = {.config = plan["config"].string(),
                       .policies = plan["policies"].strings(),
                       .modes = plan["modes"].strings(),
                       .repairs = plan["repairs"].strings(),
                       .restoreUsers = plan["restoreUsers"].strings(),
                       .observe = plan["observe"].boolean() == true,
                       .strict = plan["strict"].boolean() == true},
          .injection = plan["injection"].isSet() ? Injection(plan["injection"].strings()) : std::nullopt,
          .workingDirectory = plan["workingDirectory"].string(),
          .apiServer = plan["apiServer"].string()};
}

void RunPlan::save(const std::filesystem::path& directory) const {
  writeFile(directory / "plan.json", textOf({{"config", settings.config},
                                             {"policies", settings.policies},
                                             {"modes", settings.modes},
                                             {"repairs", settings.repairs},
                                             {"restoreUsers", settings.restoreUsers},
                                             {"observe", settings.observe},
                                             {"strict", settings.strict},
                                             {"injection", injection ? Json(*injection) : Json()},
                                             {"workingDirectory", workingDirectory},
                                             {"apiServer", apiServer}}));
}

SettingsFlags fitForTests(SettingsFlags settings) {
  const auto rulebook = makeRulebook(settings, readConfiguration(settings));
  const auto isNamed = [](const auto& overrides, std::string_view name) {
    return std::ranges::any_of(overrides, [&](const auto& one) { return one.name == name; });
  };
  for (const Rulebook::Listing& listing : rulebook->listings()) {
    if (listing.repair == true && !isNamed(rulebook->settings().repairs, listing.name)) {
      settings.repairs.push_back(listing.name + "=off");
    }
  }
  if (rulebook->isOn(kDeleteLosesData) && !isNamed(rulebook->settings().modes, kDeleteLosesData.name)) {
    settings.modes.push_back(std::string(kDeleteLosesData.name) + "=off");
  }
  return settings;
}

}  // namespace ownerguard
