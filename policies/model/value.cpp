#include "policies/model/value.h"

#include <simdjson.h>

#include <algorithm>
#include <bit>

#include "policies/model/input_error.h"

namespace ownerguard {

namespace dom = simdjson::dom;

struct ValueAccess {
  static dom::element element(const Value& value) { return std::bit_cast<dom::element>(value.handle_); }

  static Value wrap(dom::element element) {
    Value value;
    value.handle_ = std::bit_cast<decltype(value.handle_)>(element);
    value.type_ = typeOf(element);
    return value;
  }

  static Value::Type typeOf(dom::element element) {
    switch (element.type()) {
      case dom::element_type::OBJECT:
        return Value::Type::map;
      case dom::element_type::ARRAY:
        return Value::Type::list;
      case dom::element_type::STRING:
        return Value::Type::string;
      case dom::element_type::INT64:
        return Value::Type::integer;
      case dom::element_type::BOOL:
        return Value::Type::boolean;
      case dom::element_type::NULL_VALUE:
        return Value::Type::null;
      default:
        return Value::Type::real;
    }
  }
};

namespace {

// Kubernetes decodes 10,000 levels, and a review wraps the object in a few more.
constexpr std::size_t kMaxDepth = 10'016;
// A thread keeps its parser's buffers, so only small documents may use that parser.
constexpr std::size_t kLargestSharedParse = 64UL * 1024;

void parseInto(dom::parser& parser, dom::document& document, std::string_view json, bool isPadded, dom::element& root) {
  simdjson::error_code error = simdjson::SUCCESS;
  if (parser.max_depth() != kMaxDepth || parser.capacity() < json.size()) {
    error = parser.allocate(json.size(), kMaxDepth);
  }
  // Go prints a float such as 1e20 without an exponent, which is too long for an integer.
  parser.number_as_string(true);
  if (error == simdjson::SUCCESS) {
    error = parser.parse_into_document(document, json.data(), json.size(), !isPadded).get(root);
  }
  if (error != simdjson::SUCCESS) {
    throw InputError(std::string("not valid JSON: ") + simdjson::error_message(error));
  }
}

std::vector<Value::Member> sortedMembers(Value map) {
  auto members = map.members();
  if (!std::ranges::is_sorted(members, {}, &Value::Member::first)) {
    std::ranges::stable_sort(members, {}, &Value::Member::first);
  }
  return members;
}

}  // namespace

Value Value::operator[](std::string_view key) const {
  dom::element found;
  if (!isMap() || ValueAccess::element(*this).at_key(key).get(found) != simdjson::SUCCESS) {
    return {};
  }
  return ValueAccess::wrap(found);
}

std::vector<Value> Value::items() const {
  std::vector<Value> items;
  if (isList()) {
    const dom::array array = ValueAccess::element(*this).get_array().value_unsafe();
    items.reserve(array.size());
    for (const dom::element item : array) {
      items.push_back(ValueAccess::wrap(item));
    }
  }
  return items;
}

std::vector<Value::Member> Value::members() const {
  std::vector<Member> members;
  if (isMap()) {
    const dom::object object = ValueAccess::element(*this).get_object().value_unsafe();
    members.reserve(object.size());
    for (const auto [key, value] : object) {
      members.emplace_back(key, ValueAccess::wrap(value));
    }
  }
  return members;
}

std::string_view Value::text() const {
  return isString() ? ValueAccess::element(*this).get_string().value_unsafe() : std::string_view();
}

std::vector<std::string> Value::strings() const {
  std::vector<std::string> strings;
  for (const Value item : items()) {
    strings.push_back(item.string());
  }
  return strings;
}

std::optional<bool> Value::boolean() const {
  if (type_ != Type::boolean) {
    return {};
  }
  return ValueAccess::element(*this).get_bool().value_unsafe();
}

std::optional<std::int64_t> Value::integer() const {
  if (type_ != Type::integer) {
    return {};
  }
  return ValueAccess::element(*this).get_int64().value_unsafe();
}

std::optional<double> Value::number() const {
  double number = 0;
  if (!isSet() || ValueAccess::element(*this).get(number) != simdjson::SUCCESS) {
    return {};
  }
  return number;
}

std::string Value::json() const { return isSet() ? simdjson::minify(ValueAccess::element(*this)) : "null"; }

bool Value::equals(Value other, std::optional<std::string_view> ignoredKey) const {
  // A work list in place of recursion, as the input chooses the depth.
  std::vector<std::pair<Value, Value>> pending{{*this, other}};
  while (!pending.empty()) {
    const auto [left, right] = pending.back();
    pending.pop_back();
    if (!left.isSet() && !right.isSet()) {
      continue;
    }
    if (left.type_ != right.type_) {
      return false;
    }
    if (left.isList()) {
      const auto pairItems = [&](Value one, Value two) { return pending.emplace_back(one, two), true; };
      if (!std::ranges::equal(left.items(), right.items(), pairItems)) {
        return false;
      }
    } else if (left.isMap()) {
      const auto pairMembers = [&](const Member& one, const Member& two) {
        if (one.first != ignoredKey) {
          pending.emplace_back(one.second, two.second);
        }
        return one.first == two.first;
      };
      if (!std::ranges::equal(sortedMembers(left), sortedMembers(right), pairMembers)) {
        return false;
      }
    } else if (left.text() != right.text() || left.integer() != right.integer() || left.boolean() != right.boolean() ||
               (left.type_ == Type::real && left.json() != right.json())) {
      return false;
    }
  }
  return true;
}

Document Document::parse(std::string_view json) { return parse(json, false); }

Document Document::parseInPlace(const std::string& json) {
  static_assert(kPadding >= simdjson::SIMDJSON_PADDING);
  return parse(json, json.capacity() - json.size() >= kPadding);
}

Document Document::parse(std::string_view json, bool isPadded) {
  auto storage = std::make_shared<dom::document>();
  dom::element root;
  if (json.size() <= kLargestSharedParse) {
    thread_local dom::parser parser;
    parseInto(parser, *storage, json, isPadded, root);
  } else {
    dom::parser parser;
    parseInto(parser, *storage, json, isPadded, root);
  }
  Document document;
  document.storage_ = std::move(storage);
  document.root_ = ValueAccess::wrap(root);
  return document;
}

}  // namespace ownerguard
