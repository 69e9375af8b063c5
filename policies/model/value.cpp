#include "policies/model/value.h"

#include <simdjson.h>

#include <algorithm>
#include <bit>
#include <mutex>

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

// Parsers for small documents, kept because their buffers take longer to make than to use. They do not belong to
// threads, as there is one of those for every connection.
class SpareParsers {
 public:
  static constexpr std::size_t kLargestDocument = 64UL * 1024;

  std::unique_ptr<dom::parser> take() {
    const std::lock_guard lock(mutex_);
    return count_ > 0 ? std::move(parsers_.at(--count_)) : std::make_unique<dom::parser>();
  }

  void giveBack(std::unique_ptr<dom::parser> parser) {
    const std::lock_guard lock(mutex_);
    if (count_ < parsers_.size()) {
      parsers_.at(count_++) = std::move(parser);
    }
  }

 private:
  std::mutex mutex_;
  std::array<std::unique_ptr<dom::parser>, 8> parsers_;
  std::size_t count_ = 0;
};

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
  std::ranges::stable_sort(members, {}, &Value::Member::first);
  return members;
}

class Comparison {
 public:
  explicit Comparison(std::optional<std::string_view> ignoredKey) : ignoredKey_(ignoredKey) {}

  bool holds(Value left, Value right) {
    bool same = equal(left, right, 0);
    while (same && !pending_.empty()) {
      const auto [one, other] = pending_.back();
      pending_.pop_back();
      same = equal(one, other, 0);
    }
    return same;
  }

 private:
  // The input chooses the depth, so what lies deeper waits in a list and not on the stack.
  static constexpr int kDeepestRecursion = 32;

  bool equal(Value left, Value right, int depth) {
    if (left.type() != right.type() || !left.isSet()) {
      return !left.isSet() && !right.isSet();
    }
    if (left.isString()) {
      return left.text() == right.text();
    }
    if (!left.isList() && !left.isMap()) {
      return left.integer() == right.integer() && left.boolean() == right.boolean() &&
             (left.type() != Value::Type::real || left.json() == right.json());
    }
    if (depth == kDeepestRecursion) {
      pending_.emplace_back(left, right);
      return true;
    }
    return left.size() == right.size() &&
           (left.isMap() ? equalMaps(left, right, depth + 1) : equalLists(left, right, depth + 1));
  }

  bool equalLists(Value left, Value right, int depth) {
    const dom::array ones = ValueAccess::element(left).get_array().value_unsafe();
    const dom::array others = ValueAccess::element(right).get_array().value_unsafe();
    return std::equal(ones.begin(), ones.end(), others.begin(), others.end(),
                      [&](dom::element one, dom::element other) {
                        return equal(ValueAccess::wrap(one), ValueAccess::wrap(other), depth);
                      });
  }

  bool equalMaps(Value left, Value right, int depth) {
    const auto equalMembers = [&](const Value::Member& one, const Value::Member& other) {
      return one.first == other.first && (one.first == ignoredKey_ || equal(one.second, other.second, depth));
    };
    const dom::object ones = ValueAccess::element(left).get_object().value_unsafe();
    const dom::object others = ValueAccess::element(right).get_object().value_unsafe();
    // The API server prints keys in one order.
    if (!std::equal(ones.begin(), ones.end(), others.begin(), others.end(),
                    [](dom::key_value_pair one, dom::key_value_pair other) { return one.key == other.key; })) {
      return std::ranges::equal(sortedMembers(left), sortedMembers(right), equalMembers);
    }
    return std::equal(
        ones.begin(), ones.end(), others.begin(), [&](dom::key_value_pair one, dom::key_value_pair other) {
          return one.key == ignoredKey_ || equal(ValueAccess::wrap(one.value), ValueAccess::wrap(other.value), depth);
        });
  }

  std::optional<std::string_view> ignoredKey_;
  std::vector<std::pair<Value, Value>> pending_;
};

}  // namespace

Value Value::operator[](std::string_view key) const {
  dom::element found;
  if (!isMap() || ValueAccess::element(*this).at_key(key).get(found) != simdjson::SUCCESS) {
    return {};
  }
  return ValueAccess::wrap(found);
}

std::size_t Value::size() const {
  if (isList()) {
    return ValueAccess::element(*this).get_array().value_unsafe().size();
  }
  return isMap() ? ValueAccess::element(*this).get_object().value_unsafe().size() : 0;
}

void Value::visitItems(const std::function<void(Value)>& visit) const {
  if (isList()) {
    const dom::array array = ValueAccess::element(*this).get_array().value_unsafe();
    for (const dom::element item : array) {
      visit(ValueAccess::wrap(item));
    }
  }
}

void Value::visitMembers(const std::function<void(std::string_view, Value)>& visit) const {
  if (isMap()) {
    const dom::object object = ValueAccess::element(*this).get_object().value_unsafe();
    for (const auto [key, value] : object) {
      visit(key, ValueAccess::wrap(value));
    }
  }
}

std::vector<Value> Value::items() const {
  std::vector<Value> items;
  items.reserve(isList() ? size() : 0);
  forEachItem([&](Value item) { items.push_back(item); });
  return items;
}

std::vector<Value::Member> Value::members() const {
  std::vector<Member> members;
  members.reserve(isMap() ? size() : 0);
  forEachMember([&](std::string_view key, Value value) { members.emplace_back(key, value); });
  return members;
}

std::string_view Value::text() const {
  return isString() ? ValueAccess::element(*this).get_string().value_unsafe() : std::string_view();
}

std::vector<std::string> Value::strings() const {
  std::vector<std::string> strings;
  strings.reserve(size());
  forEachItem([&](Value item) { strings.emplace_back(item.text()); });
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
  return Comparison(ignoredKey).holds(*this, other);
}

Document Document::parse(std::string_view json) {
  // The parser copies from the pointer, which an empty view need not have.
  return parse(json.empty() ? "" : json, false);
}

Document Document::parse(const PaddedText& json) {
  static_assert(PaddedText::kPadding >= simdjson::SIMDJSON_PADDING);
  return parse(json.view(), true);
}

Document Document::parse(std::string_view json, bool isPadded) {
  auto storage = std::make_shared<dom::document>();
  dom::element root;
  if (json.size() <= SpareParsers::kLargestDocument) {
    static SpareParsers spares;
    std::unique_ptr<dom::parser> parser = spares.take();
    parseInto(*parser, *storage, json, isPadded, root);
    spares.giveBack(std::move(parser));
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
