#include "certs/directory.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>

namespace ownerguard::certs {
namespace {

namespace fs = std::filesystem;

std::string read(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) {
    throw std::system_error(errno, std::generic_category(),
                            path.string() + " (supply tls.crt and tls.key, or an empty directory to have them made)");
  }
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

// With open(2), so that a key is never readable by others, even briefly.
void create(const fs::path& path, const std::string& text, mode_t mode) {
  const int file = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  const bool written = file >= 0 && ::write(file, text.data(), text.size()) == static_cast<ssize_t>(text.size());
  const int error = errno;
  if (file >= 0) {
    ::close(file);
  }
  if (!written) {
    throw std::system_error(error, std::generic_category(), path.string());
  }
}

}  // namespace

Bundle loadOrIssue(const std::string& directory, const std::vector<std::string>& hosts) {
  const fs::path certificate = fs::path(directory) / "tls.crt";
  const fs::path key = fs::path(directory) / "tls.key";
  const fs::path ca = fs::path(directory) / "ca.crt";
  if (fs::exists(certificate) || fs::exists(key) || fs::exists(ca)) {
    Bundle bundle{read(certificate), read(key)};
    if (const std::string problem = findProblem(bundle); !problem.empty()) {
      throw std::runtime_error(certificate.string() + " and " + key.string() + ": " + problem);
    }
    return bundle;
  }
  if (std::error_code error; !fs::create_directories(directory, error) && error) {
    throw std::system_error(error, directory);
  }
  Bundle bundle = issue(hosts);
  create(key, bundle.key, 0600);
  create(certificate, bundle.certificate, 0644);
  create(ca, bundle.ca, 0644);
  return bundle;
}

}  // namespace ownerguard::certs
