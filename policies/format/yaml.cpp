#include "policies/format/yaml.h"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "policies/format/yaml_scalar.h"
#include "policies/model/input_error.h"
#include "policies/model/text.h"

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

class TreeBuilder : public YAML::EventHandler {
 public:
  explicit TreeBuilder(const Source& source) : source_(source) {}

  std::vector<std::shared_ptr<const YamlNode>> documents;

  [[noreturn]] void fail(int line, std::string_view cause) const {
    throw InputError(fmt::format("{}:{}: {}", source_.name, line, cause));
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // On some stray characters yaml-cpp reports empty documents for ever, without moving on.
    if (mark.pos == documentStart_) {
      fail(mark.line + 1, "not valid YAML: unexpected character");
    }
    documentStart_ = mark.pos;
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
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
    YamlNode node{.type = Value::Type::string, .line = mark.line + 1, .text = value};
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
                  YAML::EmitterStyle::value) override {
    open(Value::Type::map, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Collection {
    YamlNode node;
    YAML::anchor_t anchor;
    std::vector<Subtree> children{};  // For a map, keys and values in turn.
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
    for (const auto& map : merged) {
      if (map->type != Value::Type::map) {
        fail(map->line, "a merge key (<<) takes a map or a list of maps");
      }
      std::ranges::copy_if(map->entries, std::back_inserter(entries),
                           [&](const YamlNode::Entry& entry) { return keys.insert(entry.key).second; });
    }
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
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, Subtree> anchors_;
  std::size_t aliasedNodes_ = 0;
  int documentStart_ = -1;
};

}  // namespace

std::vector<std::shared_ptr<const YamlNode>> parseYaml(const Source& source) {
  TreeBuilder builder(source);
  std::istringstream stream(source.text);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    builder.fail(error.mark.line + 1, "not valid YAML: " + printable(error.msg, 200));
  }
  return std::move(builder.documents);
}

}  // namespace ownerguard
