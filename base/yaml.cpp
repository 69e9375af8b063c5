#include "base/yaml.h"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <bit>
#include <sstream>

#include "base/text.h"
#include "base/yaml_builder.h"

namespace ownerguard {
namespace {

// yaml-cpp decodes the escapes \N and \_ to single bytes, which are not UTF-8.
std::string withEscapesMended(const std::string& text) {
  std::string mended;
  int continuations = 0;
  for (const char byte : text) {
    if (continuations == 0 && (byte == '\x85' || byte == '\xa0')) {
      mended += '\xc2';
    }
    mended += byte;
    continuations =
        std::max(continuations > 0 ? continuations - 1 : std::countl_one(static_cast<unsigned char>(byte)) - 1, 0);
  }
  return mended;
}

// yaml-cpp scans all that lies within brackets before it reports any of it, at some hundred bytes for each. This count
// does not know strings from the rest, so its bounds are generous.
void limitBrackets(const std::string& text, const YamlBuilder& builder) {
  constexpr std::size_t kMaxOpen = 50 * YamlBuilder::kMaxDepth;
  constexpr std::size_t kMaxMarks = 500'000;
  std::size_t open = 0;
  std::size_t marks = 0;
  int line = 1;
  for (const char letter : text) {
    const bool opens = letter == '[' || letter == '{';
    line += letter == '\n' ? 1 : 0;
    open -= open > 0 && (letter == ']' || letter == '}') ? 1 : 0;
    if (opens && ++open > kMaxOpen) {
      builder.failOnDepth(line);
    }
    if ((opens || letter == ',') && ++marks > kMaxMarks) {
      builder.fail(line, fmt::format("the file has more than {} brackets and commas", kMaxMarks));
    }
  }
}

class Events : public YAML::EventHandler {
 public:
  Events(YamlBuilder& builder, const Source& source, std::size_t secretsFrom)
      : builder_(builder), source_(source), secretsFrom_(secretsFrom) {}

  [[noreturn]] void failOnSyntax(const YAML::Mark& mark, std::string_view cause) const {
    builder_.failOnSyntax(mark.line + 1, cause, source_.text, 1, secretsFrom_);
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // On some stray characters yaml-cpp reports empty documents for ever, without moving on.
    if (mark.pos == documentStart_) {
      failOnSyntax(mark, "unexpected character");
    }
    documentStart_ = mark.pos;
    builder_.startDocument();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // yaml-cpp takes a stray word in a map for a key, and puts its missing value in the same place.
    if (mark.pos == lastScalar_ && builder_.awaitsValue() && styles_.back() == YAML::EmitterStyle::Block) {
      failOnSyntax(mark, "expected key: value");
    }
    builder_.scalar(mark.line + 1, "", "?", nameOf(anchor));
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    builder_.alias(mark.line + 1, nameOf(anchor));
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    lastScalar_ = mark.pos;
    builder_.scalar(mark.line + 1, tag == "!" ? withEscapesMended(value) : value, tag, nameOf(anchor));
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    builder_.open(Value::Type::list, mark.line + 1, nameOf(anchor));
  }
  void OnSequenceEnd() override { builder_.close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    builder_.open(Value::Type::map, mark.line + 1, nameOf(anchor));
    styles_.push_back(style);
  }
  void OnMapEnd() override {
    styles_.pop_back();
    builder_.close();
  }

 private:
  static std::string nameOf(YAML::anchor_t anchor) { return anchor == YAML::NullAnchor ? "" : std::to_string(anchor); }

  YamlBuilder& builder_;
  const Source& source_;
  std::size_t secretsFrom_;
  std::vector<YAML::EmitterStyle::value> styles_;  // Of the maps that are open.
  int documentStart_ = -1;
  int lastScalar_ = -1;
};

}  // namespace

std::vector<std::shared_ptr<const YamlNode>> parseYaml(const Source& source, std::size_t secretsFrom) {
  std::vector<std::shared_ptr<const YamlNode>> documents;
  YamlBuilder builder(
      source.name, [&](const YamlPart& part) { documents.push_back(part.node); }, YamlBuilder::Items::kept);
  limitBrackets(source.text, builder);
  Events events(builder, source, secretsFrom);
  // Without a marker after it, yaml-cpp lets a quote that is never closed swallow the rest of the file.
  std::istringstream stream(YamlBuilder::withSeparatorsSpaced(source.text) +
                            (source.text.ends_with('\n') ? "---\n" : "\n---\n"));
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(events)) {
    }
  } catch (const YAML::Exception& error) {
    events.failOnSyntax(error.mark, error.msg == YAML::ErrorMsg::DOC_IN_SCALAR ? "a quote above is never closed"
                                                                               : printable(error.msg, 200));
  }
  return documents;
}

std::size_t secretsIn(std::string_view text) {
  std::size_t first = text.starts_with("data") ? 0 : text.find("stringData");
  for (const char* const field : {"\ndata", " data", "\"data", "{data", ",data"}) {
    const std::size_t found = text.find(field);
    first = found < first ? found + 1 : first;
  }
  return text.find("Secret") == std::string_view::npos ? std::string_view::npos : first;
}

}  // namespace ownerguard
