#include "server/files/read_file.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "policies/model/input_error.h"
#include "policies/model/text.h"

namespace ownerguard {

Source readFile(const std::string& path) {
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    throw InputError(path + ": is a directory");
  }
  const std::ifstream file(path, std::ios::binary);
  if (!file) {
    throw InputError(path + ": " + std::generic_category().message(errno));
  }
  std::ostringstream text;
  text << file.rdbuf();
  return {path, text.str()};
}

// Hidden entries are skipped: a mounted ConfigMap holds each file again under `..data`.
std::vector<std::string> filesIn(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (!fs::is_directory(path, error)) {
    return {path};
  }
  std::vector<std::string> files;
  for (fs::recursive_directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
    const std::string extension = lowerCase(entry->path().extension().string());
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (extension == ".yaml" || extension == ".yml" || extension == ".json") {
      files.push_back(entry->path().string());
    }
  }
  if (error) {
    throw InputError(path + ": " + error.message());
  }
  std::ranges::sort(files);
  return files;
}

std::string besideFile(const std::string& file, const std::string& path) {
  return (std::filesystem::path(file).parent_path() / path).string();
}

}  // namespace ownerguard
