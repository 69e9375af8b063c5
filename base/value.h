#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/padded_text.h"

namespace ownerguard {

// A read-only view of one JSON value, valid while its Document lives. No accessor fails: a value of the wrong
// shape reads as missing or empty, so `object["a"]["b"].text()` is safe on any input.
class Value {
 public:
  enum class Type { missing, null, boolean, integer, real, string, list, map };
  using Member = std::pair<std::string_view, Value>;

  Value() = default;

  Type type() const { return type_; }
  bool isMap() const { return type_ == Type::map; }
  bool isList() const { return type_ == Type::list; }
  bool isString() const { return type_ == Type::string; }
  // Kubernetes treats null and an omitted field alike.
  bool isSet() const { return type_ != Type::missing && type_ != Type::null; }

  // Linear in the number of keys: to visit many, use members().
  Value operator[](std::string_view key) const;
  std::vector<Value> items() const;
  std::vector<Member> members() const;
  // The same two, with nothing allocated.
  template <typename Visit>
  void forEachItem(const Visit& visit) const {
    visitItems(std::cref(visit));
  }
  template <typename Visit>
  void forEachMember(const Visit& visit) const {
    visitMembers(std::cref(visit));
  }
  // Of a list or a map. It is only a hint beyond 16 million.
  std::size_t size() const;

  std::string_view text() const;
  std::string string() const { return std::string(text()); }
  std::vector<std::string> strings() const;
  std::optional<bool> boolean() const;
  std::optional<std::int64_t> integer() const;
  std::optional<double> number() const;
  std::string json() const;

  // Deep comparison that ignores the order of keys, and the values under `ignoredKey` at any depth.
  bool equals(Value other, std::optional<std::string_view> ignoredKey = {}) const;
  bool operator==(const Value& other) const { return equals(other); }
  // A hash that is the same for values that differ only in RFC 3339 times, or in the order of keys and items.
  std::uint64_t digest() const;

 private:
  friend struct ValueAccess;

  void visitItems(const std::function<void(Value)>& visit) const;
  void visitMembers(const std::function<void(std::string_view, Value)>& visit) const;

  // The parser's handle, kept opaque because its header is slow to compile.
  std::array<std::byte, 2 * sizeof(void*)> handle_{};
  Type type_ = Type::missing;
};

// Owns parsed JSON. Copies share it; it is immutable, and so safe to read from any thread.
class Document {
 public:
  Document() = default;

  // Throws InputError.
  static Document parse(std::string_view json);
  static Document parse(const PaddedText& json);

  Value root() const { return root_; }

 private:
  static Document parse(std::string_view json, bool isPadded);

  std::shared_ptr<const void> storage_;
  Value root_;
};

}  // namespace ownerguard
