#pragma once

#include <map>
#include <optional>

#include "base/yaml.h"

namespace ownerguard {

// Makes trees of a parser's events, whichever parser it is, and holds them to the limits. Throws InputError.
class YamlBuilder {
 public:
  static constexpr std::size_t kMaxDepth = 200;

  enum class Items { kept, visited };

  YamlBuilder(std::string name, YamlVisitor visit, Items items)
      : name_(std::move(name)), visit_(std::move(visit)), items_(items) {}

  // kubectl splits a file into documents before it parses any, and so takes `---#comment`.
  static std::string withSeparatorsSpaced(std::string lines);

  void startDocument();
  // The tag is "?" for a plain scalar that has none, and "!" for any other. An empty anchor is none.
  void scalar(int line, std::string text, std::string_view tag, const std::string& anchor);
  void alias(int line, const std::string& anchor);
  void open(Value::Type type, int line, std::string anchor);
  void close();

  bool awaitsValue() const { return !open_.empty() && open_.back().key; }

  [[noreturn]] void fail(int line, std::string_view cause) const;
  [[noreturn]] void failOnDepth(int line) const;
  // `around` holds the line, and starts at `firstLine`. Lines that reach beyond the offset `secretsFrom` are hidden.
  [[noreturn]] void failOnSyntax(int line, std::string_view cause, std::string_view around, int firstLine,
                                 std::size_t secretsFrom) const;

 private:
  // What something would take to write out with its aliases expanded.
  struct Size {
    std::size_t nodes = 0;
    std::size_t bytes = 0;

    void add(const Size& other) { *this = {nodes + other.nodes, bytes + other.bytes}; }
  };
  struct Subtree {
    std::shared_ptr<const YamlNode> node;
    Size size;
    std::size_t depth = 1;
  };
  struct Key {
    std::string text;
    int line;
    bool merges;
  };
  struct Collection {
    std::shared_ptr<YamlNode> node;
    std::string anchor;
    bool isOutermost;  // It is a document, or is visited like one.
    bool visitsItems;
    std::size_t visited = 0;
    Size size{1};
    std::size_t depth = 1;
    std::optional<Key> key{};
    std::vector<std::pair<std::size_t, std::shared_ptr<const YamlNode>>> merged{};  // Each after this many entries.
  };

  bool awaitsKey() const { return !open_.empty() && open_.back().node->type == Value::Type::map && !open_.back().key; }
  void count(int line);
  void limit(const Size& size, int line, std::string_view what) const;
  void finishMap(Collection& map) const;
  void add(Subtree subtree, const std::string& anchor);
  void visit(const std::shared_ptr<const YamlNode>& node);

  std::string name_;
  YamlVisitor visit_;
  Items items_;
  std::vector<Collection> open_;
  std::map<std::string, Subtree> anchors_;
  Size anchored_;
  Size aliased_;
  std::size_t heldNodes_ = 0;
};

}  // namespace ownerguard
