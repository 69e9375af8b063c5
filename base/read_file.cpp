#include "base/read_file.h"

#include <algorithm>
#include <filesystem>

#include "base/input_error.h"
#include "base/text.h"
#include "base/text_stream.h"

namespace ownerguard {

Source readFile(const std::string& path) {
  TextStream stream(path);
  return {stream.name(), stream.readRest()};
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
