#include "base/value.h"

#include <boost/container_hash/hash.hpp>
#include <simdjson.h>

#include <algorithm>
#include <bit>

#include "base/input_error.h"
#include "base/mutex.h"
#include "base/time.h"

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
constexpr std::size_t kMaxJsonDepth = 10'016;

// Parsers for small documents, kept because their buffers take longer to make than to use. They do not belong to
// threads, as there is one of those for every connection.
class SpareParsers {
 public:
  static constexpr std::size_t kLargestDocument = 64UL * 1024;

  std::unique_ptr<dom::parser> take() {
    const Lock lock(mutex_);
    return count_ > 0 ? std::move(parsers_.at(--count_)) : std::make_unique<dom::parser>();
  }

  void giveBack(std::unique_ptr<dom::parser> parser) {
    const Lock lock(mutex_);
    if (count_ < parsers_.size()) {
      parsers_.at(count_++) = std::move(parser);
    }
  }

 private:
  Mutex mutex_;
  std::array<std::unique_ptr<dom::parser>, 8> parsers_ GUARDED_BY(mutex_);
  std::size_t count_ GUARDED_BY(mutex_) = 0;
};

void parseInto(dom::parser& parser, dom::document& document, std::string_view json, bool isPadded, dom::element& root) {
  simdjson::error_code error = simdjson::SUCCESS;
  if (parser.max_depth() != kMaxJsonDepth || parser.capacity() < json.size()) {
    error = parser.allocate(json.size(), kMaxJsonDepth);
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

class Comparison {
 public:
  explicit Comparison(std::optional<std::string_view> ignoredKey) : ignoredKey_(ignoredKey) {}

  bool holds(dom::element left, dom::element right) {
    bool same = equal(left, right, 0);
    while (same && !pending_.empty()) {
      const auto [one, other] = pending_.back();
      pending_.pop_back();
      same = equal(one, other, 0);
    }
    return same;
  }

 private:
  using Members = std::vector<std::pair<std::string_view, dom::element>>;

  // The input chooses the depth, so what lies deeper waits in a list and not on the stack.
  static constexpr int kDeepestRecursion = 32;

  bool equal(dom::element left, dom::element right, int depth) {
    const dom::element_type type = left.type();
    if (type != right.type()) {
      return false;
    }
    switch (type) {
      case dom::element_type::STRING:
        return left.get_string().value_unsafe() == right.get_string().value_unsafe();
      case dom::element_type::INT64:
        return left.get_int64().value_unsafe() == right.get_int64().value_unsafe();
      case dom::element_type::BOOL:
        return left.get_bool().value_unsafe() == right.get_bool().value_unsafe();
      case dom::element_type::ARRAY:
        return isPutOff(left, right, depth) || equalLists(left, right, depth + 1);
      case dom::element_type::OBJECT:
        return isPutOff(left, right, depth) || equalMaps(left, right, depth + 1);
      default:
        return left.is_null() || simdjson::minify(left) == simdjson::minify(right);
    }
  }

  bool isPutOff(dom::element left, dom::element right, int depth) {
    if (depth == kDeepestRecursion) {
      pending_.emplace_back(left, right);
    }
    return depth == kDeepestRecursion;
  }

  bool equalLists(dom::element left, dom::element right, int depth) {
    const dom::array ones = left.get_array().value_unsafe();
    const dom::array others = right.get_array().value_unsafe();
    return ones.size() == others.size() &&
           std::equal(ones.begin(), ones.end(), others.begin(), others.end(),
                      [&](dom::element one, dom::element other) { return equal(one, other, depth); });
  }

  bool equalMaps(dom::element left, dom::element right, int depth) {
    const dom::object ones = left.get_object().value_unsafe();
    const dom::object others = right.get_object().value_unsafe();
    if (ones.size() != others.size()) {
      return false;
    }
    // The API server prints keys in one order.
    auto one = ones.begin();
    auto other = others.begin();
    for (; one != ones.end() && other != others.end() && one.key() == other.key(); ++one, ++other) {
      if (one.key() != ignoredKey_ && !equal(one.value(), other.value(), depth)) {
        return false;
      }
    }
    return std::ranges::equal(sortedFrom(one, ones.end()), sortedFrom(other, others.end()),
                              [&](const auto& first, const auto& second) {
                                return first.first == second.first &&
                                       (first.first == ignoredKey_ || equal(first.second, second.second, depth));
                              });
  }

  static Members sortedFrom(dom::object::iterator member, dom::object::iterator end) {
    Members sorted;
    for (; member != end; ++member) {
      sorted.emplace_back(member.key(), member.value());
    }
    std::ranges::stable_sort(sorted, {}, &Members::value_type::first);
    return sorted;
  }

  std::optional<std::string_view> ignoredKey_;
  std::vector<std::pair<dom::element, dom::element>> pending_;
};

std::uint64_t combined(std::size_t seed, std::uint64_t hash) {
  boost::hash_combine(seed, hash);
  return seed;
}

[[gnu::noinline]] std::uint64_t digestOfText(dom::element element) {
  return std::hash<std::string>()(simdjson::minify(element));
}

[[gnu::flatten]] std::uint64_t digestOf(dom::element element, int depth) {
  constexpr int kDeepestRecursion = 32;
  const std::hash<std::string_view> hash;
  const dom::element_type type = depth < kDeepestRecursion ? element.type() : dom::element_type::DOUBLE;
  auto sum = static_cast<std::uint64_t>(type);
  if (type == dom::element_type::STRING) {
    const std::string_view text = element.get_string().value_unsafe();
    return parseTimestamp(text) ? sum : hash(text);
  }
  if (type == dom::element_type::OBJECT) {
    for (const dom::object members = element.get_object().value_unsafe(); const auto [key, value] : members) {
      sum += combined(hash(key), digestOf(value, depth + 1));
    }
  } else if (type == dom::element_type::ARRAY) {
    for (const dom::array items = element.get_array().value_unsafe(); const dom::element item : items) {
      sum += combined(0, digestOf(item, depth + 1));
    }
  } else if (type == dom::element_type::INT64) {
    sum = combined(sum, static_cast<std::uint64_t>(element.get_int64().value_unsafe()));
  } else if (type == dom::element_type::BOOL) {
    sum = combined(sum, element.get_bool().value_unsafe() ? 1 : 0);
  } else if (type != dom::element_type::NULL_VALUE) {
    sum = digestOfText(element);
  }
  return sum;
}

}  // namespace

// A review makes hundreds of these calls, and the compiler would leave the parser's accessors out of line.
[[gnu::flatten]] Value Value::operator[](std::string_view key) const {
  if (!isMap()) {
    return {};
  }
  // Most keys of the same length differ at once, and so need no call of memcmp.
  const dom::object object = ValueAccess::element(*this).get_object().value_unsafe();
  for (auto member = object.begin(), end = object.end(); member != end; ++member) {
    if (const std::string_view name = member.key();
        name.size() == key.size() && (key.empty() || name.front() == key.front()) && name == key) {
      return ValueAccess::wrap(member.value());
    }
  }
  return {};
}

std::size_t Value::size() const {
  if (isList()) {
    return ValueAccess::element(*this).get_array().value_unsafe().size();
  }
  return isMap() ? ValueAccess::element(*this).get_object().value_unsafe().size() : 0;
}

[[gnu::flatten]] void Value::visitItems(const std::function<void(Value)>& visit) const {
  if (isList()) {
    const dom::array array = ValueAccess::element(*this).get_array().value_unsafe();
    for (const dom::element item : array) {
      visit(ValueAccess::wrap(item));
    }
  }
}

[[gnu::flatten]] void Value::visitMembers(const std::function<void(std::string_view, Value)>& visit) const {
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

[[gnu::flatten]] std::string_view Value::text() const {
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
  if (!isSet() || !other.isSet()) {
    return isSet() == other.isSet();
  }
  return Comparison(ignoredKey).holds(ValueAccess::element(*this), ValueAccess::element(other));
}

std::uint64_t Value::digest() const { return isSet() ? digestOf(ValueAccess::element(*this), 0) : 0; }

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
