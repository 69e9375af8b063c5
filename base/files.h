#pragma once

#include <cstdio>
#include <memory>
#include <string>

#include "base/yaml.h"

namespace ownerguard {

// A file, or standard input for `-`, read piece by piece as UTF-8 with line feeds. As kubectl does, it drops a byte
// order mark, converts the UTF-16 that PowerShell's `>` writes, and turns any other byte into kReplacement. Throws
// InputError.
class TextStream {
 public:
  explicit TextStream(const std::string& path);

  // The next piece, or "" at the end. It ends with a line, unless that is very long.
  std::string read();
  const std::string& name() const { return name_; }

 private:
  enum class Encoding { undetected, utf8, utf16Little, utf16Big };

  std::string readDecoded();
  std::string decode(std::string bytes);

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  Encoding encoding_ = Encoding::undetected;
  std::u16string unpaired_;  // The first half of a character that the next piece ends.
  std::string rest_;         // Of a line.
};

// Throws InputError with the path and the system's reason, or if the file is larger than the limit.
Source readFile(const std::string& path, std::size_t limitInMiB = 16);

// Throws std::system_error, naming the path.
void writeFile(const std::string& path, std::string_view text);

// The YAML and JSON files under a directory, in order; or the path itself. Throws InputError.
std::vector<std::string> filesIn(const std::string& path);

// `path` as seen from the directory that holds `file`. An absolute one is unchanged.
std::string besideFile(const std::string& file, const std::string& path);

}  // namespace ownerguard
