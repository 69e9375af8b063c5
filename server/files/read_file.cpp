#include "server/files/read_file.h"

#include <filesystem>
#include <fstream>
#include <sstream>

#include "policies/model/input_error.h"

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

std::string besideFile(const std::string& file, const std::string& path) {
  return (std::filesystem::path(file).parent_path() / path).string();
}

}  // namespace ownerguard
