#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/input_error.h"
#include "base/yaml.h"

namespace ownerguard {

// A place in a YAML file, for reading it strictly. Every accessor throws InputError with the file, the line and the
// path to the field. An omitted or null field is unset, and reads as an empty list or map.
class Field {
 public:
  // Errors hide the letters and digits of the lines that reach beyond the offset `secretsFrom`.
  static std::vector<Field> documents(const Source& source, std::size_t secretsFrom = std::string::npos);

  // A document that is in no file, and so has no lines. `name` is what errors call it.
  static Field of(Value document, const std::string& name);

  static Field of(const YamlPart& part, const std::string& file) {
    return {part.node, file, part.node->line, part.path};
  }

  bool isSet() const { return node_->type != Value::Type::null; }
  bool isMap() const { return node_->type == Value::Type::map; }
  const YamlNode& node() const { return *node_; }
  const std::string& file() const { return file_; }
  std::string location() const;
  // The cause, after the file, the line and the path.
  std::string describe(std::string_view cause) const;
  [[noreturn]] void fail(std::string_view cause) const { throw InputError(describe(cause)); }

  // Refuses any other key, and names the nearest valid one.
  void allowKeys(const std::vector<std::string_view>& keys) const;
  // Which of the keys is set. Exactly one must be.
  std::string_view oneOf(const std::vector<std::string_view>& keys) const;

  Field operator[](std::string_view key) const;
  Field required(std::string_view key) const;
  std::vector<std::pair<std::string, Field>> entries() const;
  std::vector<Field> items() const;

  // Any scalar, as it was written.
  std::string text() const;
  std::string textOr(std::string_view fallback) const { return isSet() ? text() : std::string(fallback); }
  // The position of the text among `choices`.
  std::size_t choice(const std::vector<std::string_view>& choices) const;
  // It takes `on` and `off` too, in quotes or not.
  bool boolean() const;
  bool isTrue() const { return isSet() && boolean(); }
  // Names that may end in `*`.
  std::vector<std::string> patterns() const;

  // Reads every item. A list that is written must not be empty: that is never what its author meant.
  template <typename Read>
  auto each(Read read) const {
    std::vector<std::invoke_result_t<Read, const Field&>> results;
    for (const Field& item : items()) {
      results.push_back(read(item));
    }
    if (results.empty() && isSet()) {
      fail("the list is empty");
    }
    return results;
  }

  // Runs a parser on the text, and adds this place to its error.
  template <typename Parse>
  auto parsed(Parse parse) const {
    const std::string source = text();
    try {
      return parse(source);
    } catch (const InputError& error) {
      fail(error.what());
    }
  }

 private:
  Field(std::shared_ptr<const YamlNode> node, std::string file, int line, std::string path)
      : node_(std::move(node)), file_(std::move(file)), line_(line), path_(std::move(path)) {}

  Field child(const YamlNode::Entry& entry) const;
  void expect(Value::Type type, std::string_view description) const;

  std::shared_ptr<const YamlNode> node_;
  std::string file_;
  int line_;
  std::string path_;
};

// Throws InputError where the text is not UTF-8.
Document toDocument(const Field& field);

}  // namespace ownerguard
