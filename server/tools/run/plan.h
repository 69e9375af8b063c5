#pragma once

#include <filesystem>
#include <optional>

#include "server/config/configuration.h"

namespace ownerguard {

// The kinds whose first status write meets a conflict, each as the user named it. None means all.
using Injection = std::optional<std::vector<std::string>>;

// What each guard of a run is to do. Guards are processes of their own, and find this in the run's directory.
struct RunPlan {
  SettingsFlags settings{};
  Injection injection{};
  std::string workingDirectory{};  // Where the settings' paths start.
  std::string apiServer{};         // What the user had in TEST_ASSET_KUBE_APISERVER.

  // Throws InputError.
  static RunPlan load(const std::filesystem::path& directory);
  void save(const std::filesystem::path& directory) const;
};

// The same settings with what would get in a test's way switched off, unless they name it: repairs hide bugs, and
// tests delete their data on purpose. Throws InputError.
SettingsFlags fitForTests(SettingsFlags settings);

}  // namespace ownerguard
