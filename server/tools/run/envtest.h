#pragma once

#include <filesystem>

#include "server/tools/run/child.h"

namespace ownerguard {

// What makes a command's envtest suites start the link in the run's directory as their API server.
Variables envtestVariables(const std::filesystem::path& directory);

// What runs by that link. It starts the real one on another port, and opens envtest's once the guard is in force.
int standInForApiServer(const std::filesystem::path& directory, std::vector<std::string> arguments);

}  // namespace ownerguard
