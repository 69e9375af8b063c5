#include "policies/match/template.h"

#include "base/input_error.h"
#include "base/text.h"

namespace ownerguard {
namespace {

std::vector<std::string> scalarsAt(const Path& path, Value object) {
  std::vector<std::string> texts;
  for (const Value value : path.select(object).value_or(std::vector<Value>())) {
    if (value.isSet() && !value.isMap() && !value.isList()) {
      texts.push_back(value.isString() ? value.string() : value.json());
    }
  }
  return texts;
}

}  // namespace

Template Template::parse(std::string_view text) {
  Template result;
  std::string literal;
  while (!text.empty()) {
    const bool doubled = text.starts_with("{{") || text.starts_with("}}");
    const char letter = text.front();
    text.remove_prefix(doubled ? 2 : 1);
    if (doubled || letter != '{') {
      literal += letter;
      continue;
    }
    result.parts_.emplace_back(std::exchange(literal, {}));
    result.parts_.emplace_back(Path::consume(text));
    if (!text.starts_with('}')) {
      throw InputError("expected } after the path; write {{ for a brace");
    }
    text.remove_prefix(1);
  }
  result.parts_.emplace_back(std::move(literal));
  return result;
}

std::optional<std::string> Template::name(Value object) const {
  std::string name;
  for (const auto& part : parts_) {
    if (const auto* const literal = std::get_if<std::string>(&part)) {
      name += *literal;
      continue;
    }
    const auto texts = scalarsAt(std::get<Path>(part), object);
    if (texts.size() != 1 || texts.front().empty()) {
      return {};
    }
    name += texts.front();
  }
  return name;
}

std::string Template::message(Value object) const {
  std::string message;
  for (const auto& part : parts_) {
    if (const auto* const literal = std::get_if<std::string>(&part)) {
      message += *literal;
      continue;
    }
    const auto texts = scalarsAt(std::get<Path>(part), object);
    message += texts.empty() ? "(unset)" : printable(firstFew(texts));
  }
  return message;
}

std::vector<Path> Template::paths() const {
  std::vector<Path> paths;
  for (const auto& part : parts_) {
    if (const auto* const path = std::get_if<Path>(&part)) {
      paths.push_back(*path);
    }
  }
  return paths;
}

}  // namespace ownerguard
