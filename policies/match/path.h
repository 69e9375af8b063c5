#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/value.h"

namespace ownerguard {

inline constexpr std::string_view kLastAppliedAnnotation = "kubectl.kubernetes.io/last-applied-configuration";

// A way into an object: `a.b`, `labels["x.y/z"]`, `items[*]`, `conditions[type=Ready]`. The last two take a map's
// values as they take a list's items.
class Path {
 public:
  // Throws InputError.
  static Path parse(std::string_view text);
  // Reads as much of `text` as is a path, and removes it.
  static Path consume(std::string_view& text);

  // What the path leads to: an unset Value for each field that is omitted, and none for `[*]` on an empty list.
  // Nothing where the object has another shape than the path expects.
  std::optional<std::vector<Value>> select(Value root) const;

  const std::string& text() const { return text_; }
  bool hasWildcard() const;
  bool hasKey(std::string_view key) const;
  // The keys before the first step into a list. What they lead to holds all that the path can read.
  std::vector<std::string> leadingKeys() const;
  bool isOnlyKeys() const { return leadingKeys().size() == steps_.size(); }

 private:
  struct Step {
    enum class Kind { key, everyItem, itemWhere };
    Kind kind;
    std::string key{};
    std::string value{};
  };

  static Step consumeBrackets(std::string_view& text);

  std::string text_;
  std::vector<Step> steps_;
};

}  // namespace ownerguard
