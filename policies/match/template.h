#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "policies/match/path.h"

namespace ownerguard {

// Text with paths in braces. `{{` and `}}` are braces.
class Template {
 public:
  // Throws InputError.
  static Template parse(std::string_view text);

  // For a name: nothing unless every path leads to one scalar that is not empty.
  std::optional<std::string> name(Value object) const;
  // For a message: what cannot be read shows as `(unset)`.
  std::string message(Value object) const;

  std::vector<Path> paths() const;

 private:
  std::vector<std::variant<std::string, Path>> parts_;
};

}  // namespace ownerguard
