#include "server/config/configuration.h"

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <set>

#include "base/files.h"
#include "base/text.h"
#include "policies/load/settings.h"

namespace ownerguard {
namespace {

namespace fs = std::filesystem;

std::string identityOf(const std::string& path) {
  std::error_code error;
  const fs::path canonical = fs::canonical(path, error);
  return error ? path : canonical.string();
}

// NAME=VALUE, where the value is one of `choices`, which are in the order of the setting's own values.
template <typename Setting>
Override<Setting> parseOverride(const std::string& flag, const std::string& argument,
                                const std::vector<std::string_view>& choices, const char* usage) {
  const std::string origin = flag + ' ' + printable(argument);
  const std::size_t equals = argument.find('=');
  const auto choice = std::ranges::find(choices, equals == std::string::npos ? "" : argument.substr(equals + 1));
  if (choice == choices.end()) {
    throw InputError(origin + ": expected NAME=" + usage);
  }
  return {argument.substr(0, equals), static_cast<Setting>(choice - choices.begin()), origin};
}

bool isSkipped(const Configuration& configuration, const std::string& name) {
  return configuration.objects &&
         std::ranges::count(configuration.objects->skipped(), name, &PolicyObjects::Skipped::name) > 0;
}

// Only among names that no write to the cluster can change.
bool isMistyped(const std::string& name, const Configuration& configuration) {
  const auto isNear = [&](std::string_view other) { return editDistance(name, other) <= 2; };
  return !isDnsLabel(name) || std::ranges::any_of(builtInRules(), isNear, &Rule::name) ||
         std::ranges::any_of(combine({packSource(), configuration.files}).policies, isNear, &Policy::name);
}

// Whoever writes or deletes a policy object must not be able to make the settings fail.
void dropDanglingOverrides(Settings& settings, const std::vector<Policy>& policies,
                           const std::function<bool(const std::string&)>& mayDangle) {
  const auto isMissing = [&](const auto& setting) {
    const bool dangles = findRule(setting.name) == nullptr &&
                         std::ranges::count(policies, setting.name, &Policy::name) == 0 && mayDangle(setting.name);
    settings.dangling.insert(settings.dangling.end(), dangles ? 1 : 0, {setting.name, true, setting.origin});
    return dangles;
  };
  std::erase_if(settings.modes, isMissing);
  std::erase_if(settings.enforced, isMissing);
  std::erase_if(settings.repairs, [&](const Override<bool>& repair) {
    const auto policy = std::ranges::find(policies, repair.name, &Policy::name);
    return policy == policies.end() ? isMissing(repair) : !policy->hasRepairableRule() && mayDangle(repair.name);
  });
}

}  // namespace

PolicySet Configuration::load() const {
  return combine(objects ? PolicySources{packSource(), objects, files} : PolicySources{packSource(), files});
}

Configuration readConfiguration(const SettingsFlags& flags) {
  Source settings;
  std::vector<Source> files;
  std::set<std::string> seen;
  const auto addPolicies = [&](const std::string& path, const std::string& origin) {
    try {
      for (const std::string& file : filesIn(path)) {
        // The settings file may sit among the policies, and one file may be named twice.
        if ((file == path && file == flags.config) || seen.insert(identityOf(file)).second) {
          files.push_back(readFile(file));
        }
      }
    } catch (const InputError& error) {
      throw InputError(origin + error.what());
    }
  };
  if (!flags.config.empty()) {
    settings = readFile(flags.config);
    seen.insert(identityOf(flags.config));
    for (const auto& [path, origin] : loadSettings(settings).policyPaths) {
      addPolicies(besideFile(flags.config, path), origin + ": ");
    }
  }
  for (const std::string& path : flags.policies) {
    addPolicies(path, "");
  }
  return {std::move(settings), fileSource(std::move(files))};
}

std::shared_ptr<const Rulebook> makeRulebook(const SettingsFlags& flags, const Configuration& configuration,
                                             UnknownNames unknown) {
  Settings given{.restoreUsers = flags.restoreUsers, .observe = flags.observe, .strict = flags.strict};
  if (flags.hasNoGate) {
    given.trash.enabled = false;
  }
  for (const std::string& mode : flags.modes) {
    given.modes.push_back(parseOverride<Mode>("--mode", mode, kModeNames, "off|audit|warn|deny"));
  }
  for (const std::string& repair : flags.repairs) {
    given.repairs.push_back(parseOverride<bool>("--repair", repair, {"off", "on"}, "on|off"));
  }
  Settings settings = flags.config.empty() ? Settings() : loadSettings(configuration.settings).settings;
  settings.overrideWith(given);
  if (!flags.ownNamespace.empty() && !matchesAny(settings.scope.exemptNamespaces, flags.ownNamespace)) {
    settings.scope.exemptNamespaces.push_back(flags.ownNamespace);
  }
  PolicySet set = configuration.load();
  const auto mayDangle = [&](const std::string& name) {
    return unknown == UnknownNames::ignored || isSkipped(configuration, name) ||
           (unknown == UnknownNames::refusedIfMistyped && !isMistyped(name, configuration));
  };
  dropDanglingOverrides(settings, set.policies, mayDangle);
  std::erase_if(set.exceptions, [now = std::time(nullptr)](const Exception& one) { return one.expires <= now; });
  settings.exceptions = std::move(set.exceptions);
  auto rulebook = std::make_shared<const Rulebook>(std::move(settings), std::move(set.policies));
  for (const Exception& exception : rulebook->settings().exceptions) {
    // An object says so in its status.
    const bool isInFile = std::ranges::count(configuration.files->texts(), exception.spec.file(), &Source::name) > 0;
    for (const Field& rule : exception.spec["rules"].items()) {
      if (isInFile && !mayDangle(rule.text())) {
        rulebook->listing(rule.text(), rule.location());
      }
    }
  }
  return rulebook;
}

}  // namespace ownerguard
