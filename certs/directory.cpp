#include "certs/directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>
#include <memory>
#include <system_error>

#include "base/files.h"
#include "base/input_error.h"

namespace ownerguard::certs {
namespace {

namespace fs = std::filesystem;

struct Paths {
  explicit Paths(const fs::path& directory)
      : certificate(directory / "tls.crt"), key(directory / "tls.key"), ca(directory / "ca.crt") {}

  std::string certificate;
  std::string key;
  std::string ca;
};

// With open(2), so that a key is never readable by others, even briefly.
void create(const std::string& path, const std::string& text, mode_t mode) {
  const int file = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  const bool written = file >= 0 && ::write(file, text.data(), text.size()) == static_cast<ssize_t>(text.size());
  const int error = errno;
  if (file >= 0) {
    ::close(file);
  }
  if (!written) {
    throw std::system_error(error, std::generic_category(), path);
  }
}

// Held until the result goes, so that servers that start together on one directory agree.
auto lock(const std::string& directory) {
  std::unique_ptr<DIR, int (*)(DIR*)> opened(::opendir(directory.c_str()), ::closedir);
  if (opened) {
    ::flock(::dirfd(opened.get()), LOCK_EX);
  }
  return opened;
}

}  // namespace

Bundle readDirectory(const std::string& directory) {
  const Paths paths(directory);
  return {readFile(paths.certificate).text, readFile(paths.key).text,
          fs::exists(paths.ca) ? readFile(paths.ca).text : ""};
}

bool issueInto(const std::string& directory, const std::vector<std::string>& hosts, std::chrono::seconds lifetime) {
  if (std::error_code error; !fs::create_directories(directory, error) && error) {
    throw std::system_error(error, directory);
  }
  const auto held = lock(directory);
  const Paths paths(directory);
  if (fs::exists(paths.certificate) || fs::exists(paths.key) || fs::exists(paths.ca)) {
    return false;
  }
  const Bundle bundle = issue(hosts, now(), lifetime);
  create(paths.key, bundle.key, 0600);
  create(paths.certificate, bundle.certificate, 0644);
  create(paths.ca, bundle.ca, 0644);
  return true;
}

Bundle loadOrIssue(const std::string& directory, const std::vector<std::string>& hosts) {
  issueInto(directory, hosts);
  Bundle bundle;
  try {
    bundle = readDirectory(directory);
  } catch (const InputError& error) {
    throw std::runtime_error(std::string(error.what()) +
                             " (supply tls.crt and tls.key, or an empty directory to have them made)");
  }
  if (const std::string problem = findProblem(bundle); !problem.empty()) {
    const Paths paths(directory);
    throw std::runtime_error(paths.certificate + " and " + paths.key + ": " + problem);
  }
  return bundle;
}

}  // namespace ownerguard::certs
