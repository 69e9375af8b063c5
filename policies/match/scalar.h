#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

#include "base/value.h"
#include "base/yaml.h"

namespace ownerguard {

// A string, number or boolean from an object or a policy, with every reading that it has. Some operators store
// integers as strings, and YAML reads an unquoted `True` as a boolean, so the written type settles little.
struct Scalar {
  std::string text{};
  bool isString = false;
  std::optional<std::int64_t> integer{};
  std::optional<double> number{};
  std::optional<bool> boolean{};

  // Nothing for a list, a map or an unset value.
  static std::optional<Scalar> of(Value value);
  static std::optional<Scalar> of(const YamlNode& node);

  static Scalar of(std::string_view text);

  std::string describe() const;
  // Whether it can only ever equal a string with the same text.
  bool isPlainWord() const;
};

// Nothing where the two cannot be compared, as with a word and a number.
std::optional<bool> equal(const Scalar& left, const Scalar& right);
// Unordered unless both are numbers.
std::partial_ordering order(const Scalar& left, const Scalar& right);

}  // namespace ownerguard
