#include "policies/match/scalar.h"

#include "base/text.h"

namespace ownerguard {

Scalar Scalar::of(std::string_view text) {
  Scalar scalar{.text = std::string(text), .isString = true, .integer = parseInteger(text)};
  if (scalar.integer) {
    scalar.number = static_cast<double>(*scalar.integer);
  }
  if (const std::string lowered = lowerCase(text.substr(0, 6)); lowered == "true" || lowered == "false") {
    scalar.boolean = lowered == "true";
  }
  return scalar;
}

std::string Scalar::describe() const { return isString ? inQuotes(text) : printable(text); }

std::optional<Scalar> Scalar::of(Value value) {
  if (!value.isSet() || value.isMap() || value.isList()) {
    return {};
  }
  return value.isString() ? of(value.text())
                          : Scalar{value.json(), false, value.integer(), value.number(), value.boolean()};
}

std::optional<Scalar> Scalar::of(const YamlNode& node) {
  switch (node.type) {
    case Value::Type::string:
      return of(node.text);
    case Value::Type::integer:
      return Scalar{.text = node.text, .integer = node.integer, .number = static_cast<double>(node.integer)};
    case Value::Type::real:
      return Scalar{.text = node.text, .number = node.real};
    case Value::Type::boolean:
      return Scalar{.text = node.text, .boolean = node.boolean};
    default:
      return {};
  }
}

bool Scalar::isPlainWord() const { return isString && !boolean && text.find_first_of("-0123456789") != 0; }

std::optional<bool> equal(const Scalar& left, const Scalar& right) {
  if (left.text == right.text) {
    return true;
  }
  if (left.number && right.number) {
    return std::is_eq(order(left, right));
  }
  if (left.isString && right.isString) {
    return false;
  }
  if (left.boolean && right.boolean) {
    return left.boolean == right.boolean;
  }
  // A condition's status is "True", "False" or "Unknown", and authors forget the quotes.
  if ((left.boolean && right.text == "Unknown") || (right.boolean && left.text == "Unknown")) {
    return false;
  }
  return {};
}

std::partial_ordering order(const Scalar& left, const Scalar& right) {
  if (left.integer && right.integer) {
    return *left.integer <=> *right.integer;
  }
  return left.number && right.number ? *left.number <=> *right.number : std::partial_ordering::unordered;
}

}  // namespace ownerguard
