
#include "base/yaml.h"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <map>
#include <set>
#include <sstream>

#include "base/input_error.h"
#include "base/text.h"

namespace ownerguard {
namespace {

constexpr std::size_t kMaxDepth = 200;
constexpr std::size_t kMaxAliasedNodes = 1'000'000;

// A finished node, with what it would cost to write out with its aliases expanded.
struct Subtree {
  std::shared_ptr<const YamlNode> node;
  std::size_t size = 1;
  std::size_t depth = 1;
  bool isMergeKey = false;
};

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

// A parser often notices a mistake one line late, so this shows the line before it too.
std::string excerptAt(int number, const Source& source, std::size_t secretsFrom) {
  std::istringstream lines(source.text);
  std::string excerpt;
  std::string line;
  std::size_t end = 0;
  for (int current = 1; current <= number && std::getline(lines, line); ++current) {
    end += line.size() + 1;
    const bool isHidden = end > secretsFrom;
    if (line.ends_with('\r')) {
      line.pop_back();
    }
    if (current >= number - 1 && !line.empty()) {
      std::ranges::replace_if(line, [&](unsigned char letter) { return isHidden && std::isalnum(letter) != 0; }, '*');
      excerpt += fmt::format("\n{:6} | {}", current, printable(escaped(line), 160));
    }
  }
  return excerpt;
}

class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(const Source& source, std::size_t secretsFrom) : source_(source), secretsFrom_(secretsFrom) {}

  std::vector<std::shared_ptr<const YamlNode>> documents;

  [[noreturn]] void fail(int line, std::string_view cause) const {
    throw InputError(fmt::format("{}:{}: {}", source_.name, line, cause));
  }

  [[noreturn]] void failOnSyntax(int line, std::string_view cause) const {
    fail(line, fmt::format("not valid YAML: {}{}", cause, excerptAt(line, source_, secretsFrom_)));
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // On some stray characters yaml-cpp reports empty documents for ever, without moving on.
    if (mark.pos == documentStart_) {
      failOnSyntax(mark.line + 1, "unexpected character");
    }
    documentStart_ = mark.pos;
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // yaml-cpp takes a stray word in a map for a key, and puts its missing value in the same place.
    if (mark.pos == lastScalar_ && !open_.empty() && open_.back().isBlockMap && open_.back().children.size() % 2 == 1) {
      failOnSyntax(mark.line + 1, "expected key: value");
    }
    add({std::make_shared<YamlNode>(YamlNode{.line = mark.line + 1})}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      fail(mark.line + 1, "an alias refers to a node that contains it");
    }
    aliasedNodes_ += found->second.size;
    if (aliasedNodes_ > kMaxAliasedNodes) {
      fail(mark.line + 1, fmt::format("aliases expand to more than {} nodes", kMaxAliasedNodes));
    }
    checkDepth(mark, found->second.depth);
    add(found->second, YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    YamlNode node{
        .type = Value::Type::string, .line = mark.line + 1, .text = tag == "!" ? withEscapesMended(value) : value};
    lastScalar_ = mark.pos;
    const bool plain = tag == "?";
    if (plain || tag.ends_with(":int") || tag.ends_with(":float") || tag.ends_with(":bool")) {
      typePlainScalar(node);
    }
    add({.node = std::make_shared<YamlNode>(std::move(node)), .isMergeKey = plain && value == "<<"}, anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open(Value::Type::list, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open(Value::Type::map, mark, anchor);
    open_.back().isBlockMap = style == YAML::EmitterStyle::Block;
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Collection {
    YamlNode node;
    YAML::anchor_t anchor;
    std::vector<Subtree> children{};  // For a map, keys and values in turn.
    bool isBlockMap = false;
  };

  void checkDepth(const YAML::Mark& mark, std::size_t added) const {
    if (open_.size() + added > kMaxDepth) {
      fail(mark.line + 1, fmt::format("nested more than {} levels deep", kMaxDepth));
    }
  }

  void open(Value::Type type, const YAML::Mark& mark, YAML::anchor_t anchor) {
    checkDepth(mark, 1);
    open_.push_back({{.type = type, .line = mark.line + 1}, anchor});
  }

  void close() {
    Collection collection = std::move(open_.back());
    open_.pop_back();
    Subtree subtree;
    for (const Subtree& child : collection.children) {
      subtree.size += child.size;
      subtree.depth = std::max(subtree.depth, child.depth + 1);
    }
    if (collection.node.type == Value::Type::map) {
      collection.node.entries = entriesOf(collection.children);
    } else {
      std::ranges::transform(collection.children, std::back_inserter(collection.node.items), &Subtree::node);
    }
    subtree.node = std::make_shared<YamlNode>(std::move(collection.node));
    add(subtree, collection.anchor);
  }

  std::vector<YamlNode::Entry> entriesOf(const std::vector<Subtree>& children) const {
    std::vector<YamlNode::Entry> entries;
    std::vector<std::shared_ptr<const YamlNode>> merged;
    std::set<std::string_view> keys;
    for (std::size_t index = 0; index + 1 < children.size(); index += 2) {
      const YamlNode& key = *children[index].node;
      const auto& value = children[index + 1].node;
      if (children[index].isMergeKey) {
        const auto maps = value->type == Value::Type::list ? value->items : std::vector{value};
        merged.insert(merged.end(), maps.begin(), maps.end());
      } else if (key.type == Value::Type::map || key.type == Value::Type::list) {
        fail(key.line, "a key must be text; put a value that starts with { in quotes");
      } else if (!keys.insert(key.text).second) {
        fail(key.line, "duplicate key " + inQuotes(key.text));
      } else {
        entries.push_back({key.text, key.line, value});
      }
    }
    std::vector<YamlNode::Entry> inherited;
    for (const auto& map : merged) {
      if (map->type != Value::Type::map) {
        fail(map->line, "a merge key (<<) takes a map or a list of maps");
      }
      std::ranges::copy_if(map->entries, std::back_inserter(inherited),
                           [&](const YamlNode::Entry& entry) { return keys.insert(entry.key).second; });
    }
    entries.insert(entries.begin(), inherited.begin(), inherited.end());
    return entries;
  }

  void add(const Subtree& subtree, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      anchors_[anchor] = subtree;
    }
    if (!open_.empty()) {
      open_.back().children.push_back(subtree);
    } else if (subtree.node->type != Value::Type::null) {
      documents.push_back(subtree.node);
    }
  }

  const Source& source_;
  std::size_t secretsFrom_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, Subtree> anchors_;
  std::size_t aliasedNodes_ = 0;
  int documentStart_ = -1;
  int lastScalar_ = -1;
};

}  // namespace

std::vector<std::shared_ptr<const YamlNode>> parseYaml(const Source& source, std::size_t secretsFrom) {
  TreeBuilder builder(source, secretsFrom);
  // Without a marker after it, yaml-cpp lets a quote that is never closed swallow the rest of the file.
  std::istringstream stream(source.text + (source.text.ends_with('\n') ? "---\n" : "\n---\n"));
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    builder.failOnSyntax(error.mark.line + 1, error.msg == YAML::ErrorMsg::DOC_IN_SCALAR
                                                  ? "a quote above is never closed"
                                                  : printable(error.msg, 200));
  }
  return std::move(builder.documents);
}

}  // namespace ownerguard
