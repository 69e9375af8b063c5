#include "server/config/configuration.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "policies/settings_file.h"
#include "base/text.h"
#include "base/read_file.h"

namespace ownerguard {
namespace {

namespace fs = std::filesystem;

std::string identityOf(const std::string& path) {
  std::error_code error;
  const fs::path canonical = fs::canonical(path, error);
  return error ? path : canonical.string();
}

template <typename Setting, typename Parse>
Override<Setting> parseOverride(const std::string& flag, const std::string& argument, const char* values, Parse parse) {
  const std::string origin = flag + ' ' + printable(argument);
  const std::size_t equals = argument.find('=');
  const std::optional<Setting> value = equals == std::string::npos ? std::nullopt : parse(argument.substr(equals + 1));
  if (!value) {
    throw InputError(origin + ": expected NAME=" + values);
  }
  return {argument.substr(0, equals), *value, origin};
}

std::optional<bool> parseSwitch(std::string_view text) {
  return text == "on" || text == "off" ? std::optional(text == "on") : std::nullopt;
}

}  // namespace

bool Configuration::operator==(const Configuration& other) const {
  return settings == other.settings && std::ranges::equal(sources, other.sources, {}, &PolicySource::texts, &PolicySource::texts);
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
  return {std::move(settings), {packSource(), fileSource(std::move(files))}};
}

std::shared_ptr<const Rulebook> makeRulebook(const SettingsFlags& flags, const Configuration& configuration) {
  Settings given{.restoreUsers = flags.restoreUsers, .observe = flags.observe, .strict = flags.strict};
  for (const std::string& mode : flags.modes) {
    given.modes.push_back(parseOverride<Mode>("--mode", mode, "off|audit|warn|deny", parseMode));
  }
  for (const std::string& repair : flags.repairs) {
    given.repairs.push_back(parseOverride<bool>("--repair", repair, "on|off", parseSwitch));
  }
  Settings settings = flags.config.empty() ? Settings() : loadSettings(configuration.settings).settings;
  settings.overrideWith(given);
  if (!flags.ownNamespace.empty() && !matchesAny(settings.scope.exemptNamespaces, flags.ownNamespace)) {
    settings.scope.exemptNamespaces.push_back(flags.ownNamespace);
  }
  return std::make_shared<const Rulebook>(std::move(settings), combine(configuration.sources));
}

}  // namespace ownerguard
