#include <fmt/format.h>

#include <optional>

#include "base/input_error.h"
#include "base/text.h"
#include "server/input/dump_stream.h"

namespace ownerguard {
namespace {

struct SyntaxError {
  int line;
  std::string cause;
};

// It only finds where values end. The parser checks what is in them.
class Splitter {
 public:
  Splitter(DumpStream& stream, const JsonVisitor& visit) : stream_(stream), visit_(visit) {}

  bool run() {
    for (bool isFirst = true;; isFirst = false) {
      const int firstLine = line_;
      replay_.emplace();
      try {
        if (!isFirst && !skipSpace()) {
          return true;
        }
        readDocument();
      } catch (const SyntaxError& error) {
        if (!replay_) {
          throw InputError(fmt::format("{}:{}: {}", stream_.name(), error.line, error.cause));
        }
        stream_.putBack(std::string(firstLine - 1, '\n') + *replay_ + piece_.substr(position_));
        return false;
      }
    }
  }

 private:
  static constexpr int kMaxDepth = 10'016;

  struct Item {
    std::string text;
    int line;
  };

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

  // YAML would take it for a part of a key, and leave a field unread. It starts with the slash that was just read.
  [[noreturn]] void failOnComment() const {
    const std::string_view rest = std::string_view(piece_).substr(position_);
    const bool mayBeShown = replay_ && replay_->size() <= position_ && piece_.find("Secret") == std::string::npos;
    throw InputError(fmt::format("{}:{}: not valid JSON: it cannot hold a comment{}", stream_.name(), line_,
                                 mayBeShown ? ": /" + printable(rest.substr(0, rest.find('\n'))) : ""));
  }

  bool startsComment(char letter) { return letter == '/' && hasMore() && (peek() == '/' || peek() == '*'); }

  bool skipSpace() {
    while (hasMore() && isSpace(peek())) {
      next();
    }
    if (const auto rest = std::string_view(piece_).substr(position_);
        rest.starts_with("//") || rest.starts_with("/*")) {
      next();
      failOnComment();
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
      } else if (!inString && hasQuotedKeys_ && startsComment(letter)) {
        failOnComment();
      } else if (!inString) {
        depth += (letter == '{' || letter == '[' ? 1 : 0) - (letter == '}' || letter == ']' ? 1 : 0);
      }
      if (depth > kMaxDepth) {
        throw SyntaxError{line_, fmt::format("nested more than {} levels deep", kMaxDepth)};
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

  void emit(const Document& object, int line, Value list) {
    replay_.reset();
    visit_(object, line, list);
  }

  // The items of a typed list leave their kind to the list, which states it last where keys are sorted. From the first
  // such item on, they are returned in place of visited.
  std::vector<Item> readItems(Value list) {
    const bool isTyped = list["kind"].isSet() && list["apiVersion"].isSet();
    std::vector<Item> waiting;
    if (accept(']')) {
      return waiting;
    }
    do {
      skipSpace();
      const int line = line_;
      std::string text = readValue();
      const Document item = parse(text, line);
      if (waiting.empty() && (isTyped || item.root()["kind"].isSet())) {
        stream_.noteObject(line);
        emit(item, line, list);
      } else {
        stream_.noteObject(line, text.size());
        replay_.reset();
        waiting.push_back({std::move(text), line});
      }
    } while (accept(','));
    expect(']');
    return waiting;
  }

  void emit(const std::vector<Item>& items, Value list) {
    for (const auto& [text, line] : items) {
      emit(parse(text, line), line, list);
    }
  }

  void readDocument() {
    if (!accept('[')) {
      readObject();
    } else if (!accept(']')) {
      // Each may be a list, as `jq --slurp` leaves them.
      do {
        readObject();
      } while (accept(','));
      expect(']');
    }
  }

  void readObject() {
    skipSpace();
    const int line = line_;
    expect('{');
    std::string members;
    std::optional<std::vector<Item>> items;
    do {
      skipSpace();
      hasQuotedKeys_ = peek() == '"';
      const std::string key = readValue();
      expect(':');
      if (key == "\"items\"" && accept('[')) {
        items = readItems(parse('{' + members + '}', line).root());
      } else {
        members.append(members.empty() ? "" : ",").append(key).append(":").append(readValue());
      }
    } while (accept(','));
    expect('}');
    const Document outer = parse('{' + members + '}', line);
    if (items) {
      emit(*items, outer.root());
    } else {
      stream_.noteObject(line);
      emit(outer, line, {});
    }
  }

  DumpStream& stream_;
  const JsonVisitor& visit_;
  std::string piece_;
  std::size_t position_ = 0;
  int line_ = 1;
  bool hasQuotedKeys_ = false;         // Otherwise it is YAML in brackets.
  std::optional<std::string> replay_;  // The current document so far, until part of it has been visited.
};

}  // namespace

bool splitJson(DumpStream& stream, const JsonVisitor& visit) { return Splitter(stream, visit).run(); }

}  // namespace ownerguard
