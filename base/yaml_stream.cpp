#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <yaml.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "base/yaml_builder.h"

namespace ownerguard {
namespace {

// kubectl takes \' in double quotes, and libyaml does not. So a noncharacter stands in for that backslash until the
// scalar's style is known.
constexpr std::string_view kHiddenBackslash = "\uFDD0";

// Feeds libyaml, and keeps the last two pieces for an error's message.
class YamlInput {
 public:
  explicit YamlInput(const std::function<std::string()>& read) : read_(read) {}

  static int feed(void* self, unsigned char* buffer, std::size_t size, std::size_t* given) {
    YamlInput& input = *static_cast<YamlInput*>(self);
    try {
      while (input.position_ == input.window_.size() && input.readPiece()) {
      }
      *given = input.window_.copy(reinterpret_cast<char*>(buffer), size, input.position_);
      input.position_ += *given;
      return 1;
    } catch (...) {
      input.failure_ = std::current_exception();
      return 0;
    }
  }

  std::string restored(std::string text, bool isDoubleQuoted) const {
    if (hidesBackslash_) {
      boost::replace_all(text, kHiddenBackslash, std::string_view(isDoubleQuoted ? "" : "\\"));
    }
    return text;
  }

  [[noreturn]] void fail(const yaml_parser_t& parser, const YamlBuilder& builder) {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    if (parser.error == YAML_MEMORY_ERROR) {
      throw std::bad_alloc();
    }
    const std::string_view problem = parser.problem;
    int line = static_cast<int>(parser.problem_mark.line) + 1;
    std::string cause(problem);
    if (parser.error == YAML_READER_ERROR) {
      line = firstLine_ + linesIn(parser.problem_offset - std::min(dropped_, parser.problem_offset));
    } else if (const int began = static_cast<int>(parser.context_mark.line) + 1;
               problem == "could not find expected ':'") {
      line = began;
      cause = "expected key: value";
    } else if (parser.context != nullptr && began != line) {
      cause += fmt::format(", {} from line {}", parser.context, began);
    }
    // Of a longer text it is not known what kind of object the line is in.
    const bool isWhole = dropped_ == 0 && read_().empty();
    const std::string shown = restored(window_, false);
    builder.failOnSyntax(line, cause, shown, firstLine_, isWhole ? secretsIn(shown) : 0);
  }

 private:
  int linesIn(std::size_t bytes) const {
    return static_cast<int>(std::ranges::count(std::string_view(window_).substr(0, bytes), '\n'));
  }

  bool readPiece() {
    std::string piece = YamlBuilder::withSeparatorsSpaced(read_());
    const bool isLast = piece.empty();
    piece.insert(0, std::exchange(backslash_, ""));
    const std::size_t kept = window_.size() - lastPiece_;
    if (!isLast) {
      firstLine_ += linesIn(lastPiece_);
      dropped_ += lastPiece_;
      window_.erase(0, lastPiece_);
      position_ = lastPiece_ = kept;
    }
    std::string_view rest = piece;
    for (std::size_t found = 0; (found = rest.find('\\')) != std::string_view::npos && found + 1 < rest.size();
         rest.remove_prefix(found + 2)) {
      const bool hides = rest[found + 1] == '\'';
      hidesBackslash_ = hidesBackslash_ || hides;
      window_.append(rest.substr(0, found)).append(hides ? kHiddenBackslash : "\\").push_back(rest[found + 1]);
    }
    if (rest.ends_with('\\') && !isLast) {
      backslash_ = "\\";
      rest.remove_suffix(1);
    }
    window_ += rest;
    return !isLast;
  }

  const std::function<std::string()>& read_;
  std::string window_;
  std::size_t lastPiece_ = 0;  // Where in the window it starts.
  std::size_t position_ = 0;
  std::size_t dropped_ = 0;
  int firstLine_ = 1;
  std::string backslash_;  // One that ended a piece.
  bool hidesBackslash_ = false;
  std::exception_ptr failure_;
};

std::string_view viewOf(const yaml_char_t* text) { return text == nullptr ? "" : reinterpret_cast<const char*>(text); }

void take(const yaml_event_t& event, const YamlInput& input, YamlBuilder& builder) {
  const int line = static_cast<int>(event.start_mark.line) + 1;
  switch (event.type) {
    case YAML_DOCUMENT_START_EVENT:
      return builder.startDocument();
    case YAML_ALIAS_EVENT:
      return builder.alias(line, std::string(viewOf(event.data.alias.anchor)));
    case YAML_SCALAR_EVENT: {
      const auto& scalar = event.data.scalar;
      const std::string_view untagged = scalar.style == YAML_PLAIN_SCALAR_STYLE ? "?" : "!";
      return builder.scalar(line,
                            input.restored({reinterpret_cast<const char*>(scalar.value), scalar.length},
                                           scalar.style == YAML_DOUBLE_QUOTED_SCALAR_STYLE),
                            scalar.tag == nullptr ? untagged : viewOf(scalar.tag), std::string(viewOf(scalar.anchor)));
    }
    case YAML_SEQUENCE_START_EVENT:
      return builder.open(Value::Type::list, line, std::string(viewOf(event.data.sequence_start.anchor)));
    case YAML_MAPPING_START_EVENT:
      return builder.open(Value::Type::map, line, std::string(viewOf(event.data.mapping_start.anchor)));
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
      return builder.close();
    default:
      return;
  }
}

}  // namespace

void streamYaml(const std::string& name, const std::function<std::string()>& read, const YamlVisitor& visit) {
  YamlBuilder builder(name, visit, YamlBuilder::Items::visited);
  YamlInput input(read);
  yaml_parser_t parser;
  if (yaml_parser_initialize(&parser) == 0) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<yaml_parser_t, decltype(&yaml_parser_delete)> ownedParser(&parser, yaml_parser_delete);
  yaml_parser_set_encoding(&parser, YAML_UTF8_ENCODING);
  yaml_parser_set_input(&parser, YamlInput::feed, &input);
  for (bool hasEnded = false; !hasEnded;) {
    yaml_event_t event;
    if (yaml_parser_parse(&parser, &event) == 0) {
      input.fail(parser, builder);
    }
    const std::unique_ptr<yaml_event_t, decltype(&yaml_event_delete)> ownedEvent(&event, yaml_event_delete);
    take(event, input, builder);
    hasEnded = event.type == YAML_STREAM_END_EVENT;
  }
}

}  // namespace ownerguard
