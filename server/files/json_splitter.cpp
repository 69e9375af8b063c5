#include "server/files/json_splitter.h"

#include <fmt/format.h>

#include "policies/model/input_error.h"

namespace ownerguard {
namespace {

struct SyntaxError {
  int line;
  std::string cause;
};

// It only finds where values end. The parser checks what is in them.
class Splitter {
 public:
  Splitter(TextStream& stream, const JsonVisitor& visit) : stream_(stream), visit_(visit) {}

  std::optional<Source> run() {
    for (bool isFirst = true;; isFirst = false) {
      const int firstLine = line_;
      replay_.emplace();
      try {
        if (!isFirst && !skipSpace()) {
          return {};
        }
        readDocument();
      } catch (const SyntaxError& error) {
        if (!replay_) {
          throw InputError(fmt::format("{}:{}: {}", stream_.name(), error.line, error.cause));
        }
        return Source{stream_.name(),
                      std::string(firstLine - 1, '\n') + *replay_ + piece_.substr(position_) + stream_.readRest()};
      }
    }
  }

 private:
  bool hasMore() {
    if (position_ == piece_.size()) {
      piece_ = stream_.read();
      position_ = 0;
    }
    return !piece_.empty();
  }

  char peek() {
    if (!hasMore()) {
      throw SyntaxError{line_, "not valid JSON: the file ends too early"};
    }
    return piece_[position_];
  }

  char next() {
    const char letter = peek();
    ++position_;
    line_ += letter == '\n' ? 1 : 0;
    if (replay_) {
      *replay_ += letter;
    }
    return letter;
  }

  static bool isSpace(char letter) { return letter == ' ' || letter == '\n' || letter == '\r' || letter == '\t'; }

  bool skipSpace() {
    while (hasMore() && isSpace(peek())) {
      next();
    }
    return hasMore();
  }

  bool accept(char wanted) {
    skipSpace();
    return peek() == wanted && next() == wanted;
  }

  void expect(char wanted) {
    if (!accept(wanted)) {
      throw SyntaxError{line_, fmt::format("not valid JSON: expected {}", wanted)};
    }
  }

  std::string readValue() {
    std::string text;
    int depth = 0;
    bool inString = false;
    while (inString || depth > 0 || std::string_view(",:]}").find(peek()) == std::string_view::npos) {
      const char letter = next();
      text += letter;
      if (inString && letter == '\\') {
        text += next();
      } else if (letter == '"') {
        inString = !inString;
      } else if (!inString) {
        depth += (letter == '{' || letter == '[' ? 1 : 0) - (letter == '}' || letter == ']' ? 1 : 0);
      }
      if (!inString && depth == 0 && (letter == '"' || letter == '}' || letter == ']')) {
        break;
      }
    }
    return text;
  }

  static Document parse(const std::string& text, int line) {
    try {
      return Document::parse(text);
    } catch (const InputError& error) {
      throw SyntaxError{line, error.what()};
    }
  }

  void emit(const std::string& text, int line, Value list) {
    const Document object = parse(text, line);
    replay_.reset();
    visit_(object, line, list);
  }

  void readItems(Value list) {
    if (accept(']')) {
      return;
    }
    do {
      skipSpace();
      const int line = line_;
      emit(readValue(), line, list);
    } while (accept(','));
    expect(']');
  }

  void readDocument() {
    const int line = line_;
    if (accept('[')) {
      readItems({});
      return;
    }
    expect('{');
    std::string members;
    bool isList = false;
    do {
      skipSpace();
      const std::string key = readValue();
      expect(':');
      if (key == "\"items\"" && accept('[')) {
        isList = true;
        readItems(parse('{' + members + '}', line).root());
      } else {
        members.append(members.empty() ? "" : ",").append(key).append(":").append(readValue());
      }
    } while (accept(','));
    expect('}');
    if (isList) {
      parse('{' + members + '}', line);
    } else {
      emit('{' + members + '}', line, {});
    }
  }

  TextStream& stream_;
  const JsonVisitor& visit_;
  std::string piece_;
  std::size_t position_ = 0;
  int line_ = 1;
  std::optional<std::string> replay_;  // The current document so far, until part of it has been visited.
};

}  // namespace

std::optional<Source> splitJson(TextStream& stream, const JsonVisitor& visit) { return Splitter(stream, visit).run(); }

}  // namespace ownerguard
