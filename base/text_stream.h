#pragma once

#include <cstdio>
#include <memory>
#include <string>

namespace ownerguard {

// A file, or standard input for `-`, read piece by piece as UTF-8. It drops a byte order mark and converts UTF-16,
// which PowerShell's `>` writes. Throws InputError.
class TextStream {
 public:
  explicit TextStream(const std::string& path);

  // The next piece, or "" at the end.
  std::string read();
  std::string readRest();
  const std::string& name() const { return name_; }

 private:
  enum class Encoding { undetected, utf8, utf16Little, utf16Big };

  std::string decode(std::string bytes);

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  Encoding encoding_ = Encoding::undetected;
  std::u16string unpaired_;  // The first half of a character that the next piece ends.
};

}  // namespace ownerguard
