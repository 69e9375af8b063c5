#include "server/tools/run/programs.h"

#include <unistd.h>

#include <filesystem>
#include <set>
#include <sstream>
#include <vector>

#include "base/environment.h"
#include "base/input_error.h"

namespace ownerguard {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> directoriesToSearch() {
  std::vector<fs::path> directories{environment("KUBEBUILDER_ASSETS")};
  for (fs::path above = fs::current_path(); above.has_relative_path(); above = above.parent_path()) {
    std::error_code ignored;
    // In order, as a project's own suite takes the first.
    const std::set<fs::path> versions(fs::directory_iterator(above / "bin" / "k8s", ignored), {});
    directories.insert(directories.end(), versions.begin(), versions.end());
  }
  directories.emplace_back("/usr/local/kubebuilder/bin");
  std::istringstream path(environment("PATH"));
  for (std::string entry; std::getline(path, entry, ':');) {
    directories.emplace_back(entry);
  }
  return directories;
}

}  // namespace

std::string findProgram(const std::string& name) {
  for (const fs::path& directory : directoriesToSearch()) {
    if (!directory.empty() && access((directory / name).c_str(), X_OK) == 0 && fs::is_regular_file(directory / name)) {
      return fs::absolute(directory / name);
    }
  }
  return "";
}

std::string requireProgram(const std::string& name) {
  std::string path = findProgram(name);
  if (path.empty()) {
    throw InputError(name +
                     " is neither in KUBEBUILDER_ASSETS nor on PATH. To get it:\n"
                     "  go install sigs.k8s.io/controller-runtime/tools/setup-envtest@latest\n"
                     "  export KUBEBUILDER_ASSETS=$(setup-envtest use -p path)\n"
                     "or install conda-forge's etcd and kubernetes-server");
  }
  return path;
}

}  // namespace ownerguard
