#include "base/yaml_builder.h"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <sstream>
#include <utility>

#include "base/input_error.h"
#include "base/text.h"

namespace ownerguard {
namespace {

// More than fit into an object that etcd takes.
constexpr std::size_t kMaxNodes = 1'000'000;
constexpr std::size_t kMaxAliasedMiB = 16;

bool hasRepeatedKey(const std::vector<YamlNode::Entry>& entries) {
  return std::ranges::any_of(entries, [&](const YamlNode::Entry& entry) {
    return &*std::ranges::find(entries, entry.key, &YamlNode::Entry::key) != &entry;
  });
}

}  // namespace

void YamlBuilder::fail(int line, std::string_view cause) const {
  throw InputError(fmt::format("{}:{}: {}", name_, line, cause));
}

void YamlBuilder::failOnDepth(int line) const { fail(line, fmt::format("nested more than {} levels deep", kMaxDepth)); }

// A parser often notices a mistake one line late, so this shows the line before it too.
void YamlBuilder::failOnSyntax(int line, std::string_view cause, std::string_view around, int firstLine,
                               std::size_t secretsFrom) const {
  std::istringstream lines{std::string(around)};
  std::string excerpt;
  std::string text;
  std::size_t end = 0;
  for (int current = firstLine; current <= line && std::getline(lines, text); ++current) {
    end += text.size() + 1;
    const bool isHidden = end > secretsFrom;
    if (text.ends_with('\r')) {
      text.pop_back();
    }
    if (current >= line - 1 && !text.empty()) {
      std::ranges::replace_if(text, [&](unsigned char letter) { return isHidden && std::isalnum(letter) != 0; }, '*');
      excerpt += fmt::format("\n{:6} | {}", current, printable(escaped(text.substr(0, 1024)), 160));
    }
  }
  fail(line, fmt::format("not valid YAML: {}{}", cause, excerpt));
}

void YamlBuilder::count(int line) {
  if (++heldNodes_ > kMaxNodes) {
    fail(line, fmt::format("{} has more than {} keys and values", items_ == Items::kept ? "the file" : "an object",
                           kMaxNodes));
  }
}

void YamlBuilder::limit(const Size& size, int line, std::string_view what) const {
  if (size.nodes > kMaxNodes) {
    fail(line, fmt::format("{} more than {} nodes", what, kMaxNodes));
  }
  if (size.bytes > kMaxAliasedMiB << 20U) {
    fail(line, fmt::format("{} more than {} MiB", what, kMaxAliasedMiB));
  }
}

std::string YamlBuilder::withSeparatorsSpaced(std::string lines) {
  if (lines.find("---#") != std::string::npos) {
    boost::replace_all(lines.insert(0, "\n"), "\n---#", "\n--- #");
    lines.erase(0, 1);
  }
  return lines;
}

void YamlBuilder::startDocument() {
  anchors_.clear();
  anchored_ = {};
}

void YamlBuilder::scalar(int line, std::string text, std::string_view tag, const std::string& anchor) {
  count(line);
  const bool isPlain = tag == "?";
  const Size size{1, text.size()};
  if (awaitsKey() && anchor.empty()) {
    const bool merges = isPlain && text == "<<";
    open_.back().key = {std::move(text), line, merges};
    open_.back().size.add(size);
    return;
  }
  auto node = std::make_shared<YamlNode>(YamlNode{.type = Value::Type::string, .line = line, .text = std::move(text)});
  const std::string_view word = node->text;
  if (isPlain && (word.empty() || word == "~" || word == "null" || word == "Null" || word == "NULL")) {
    *node = {.line = line};
  } else if (isPlain || tag.ends_with(":int") || tag.ends_with(":float") || tag.ends_with(":bool")) {
    typePlainScalar(*node);
  }
  add({std::move(node), size}, anchor);
}

void YamlBuilder::alias(int line, const std::string& anchor) {
  if (std::ranges::count(open_, anchor, &Collection::anchor) > 0) {
    fail(line, "an alias refers to a node that contains it");
  }
  const auto found = anchors_.find(anchor);
  if (found == anchors_.end()) {
    fail(line, "not valid YAML: an alias has no anchor before it; put a value that starts with * in quotes");
  }
  aliased_.add(found->second.size);
  limit(aliased_, line, "aliases expand to");
  if (open_.size() + found->second.depth > kMaxDepth) {
    failOnDepth(line);
  }
  add(found->second, "");
}

void YamlBuilder::open(Value::Type type, int line, std::string anchor) {
  count(line);
  if (open_.size() == kMaxDepth) {
    failOnDepth(line);
  }
  const Collection* const parent = open_.empty() ? nullptr : &open_.back();
  const bool isOutermost = parent == nullptr || parent->visitsItems;
  // An alias would need all of what has an anchor.
  const bool holdsItems =
      isOutermost || (parent->isOutermost && parent->anchor.empty() && parent->key && parent->key->text == "items");
  const bool visitsItems = items_ == Items::visited && type == Value::Type::list && anchor.empty() && holdsItems;
  open_.push_back(
      {std::make_shared<YamlNode>(YamlNode{.type = type, .line = line}), std::move(anchor), isOutermost, visitsItems});
}

void YamlBuilder::close() {
  Collection collection = std::move(open_.back());
  open_.pop_back();
  finishMap(collection);
  add({std::move(collection.node), collection.size, collection.depth}, collection.anchor);
}

void YamlBuilder::finishMap(Collection& map) const {
  constexpr std::size_t kFewKeys = 16;
  std::vector<YamlNode::Entry>& entries = map.node->entries;
  if (map.merged.empty() && entries.size() <= kFewKeys && !hasRepeatedKey(entries)) {
    return;
  }
  const bool lastWins = items_ == Items::visited;
  std::vector<YamlNode::Entry> all;
  std::map<std::string, std::pair<std::size_t, bool>> places;  // And whether the map itself has given the value.
  const auto put = [&](const YamlNode::Entry& entry, bool isOwn) {
    const auto [place, isNew] = places.try_emplace(entry.key, all.size(), isOwn);
    auto& [position, wasOwn] = place->second;
    if (isNew) {
      all.push_back(entry);
    } else if (wasOwn && isOwn && !lastWins) {
      fail(entry.line, "duplicate key " + inQuotes(entry.key));
    } else if (isOwn || lastWins) {
      all[position] = entry;
      wasOwn = isOwn;
    } else {
      map.node->mergesLate = map.node->mergesLate || wasOwn;
    }
  };
  auto merge = map.merged.begin();
  for (std::size_t index = 0; index <= entries.size(); ++index) {
    for (; merge != map.merged.end() && merge->first == index; ++merge) {
      const YamlNode& value = *merge->second;
      // Within one list, the first counts.
      auto sources = value.type == Value::Type::list ? value.items : std::vector{merge->second};
      std::reverse(sources.begin(), lastWins ? sources.end() : sources.begin());
      for (const auto& source : sources) {
        if (source->type != Value::Type::map) {
          fail(source->line, "a merge key (<<) takes a map or a list of maps");
        }
        std::ranges::for_each(source->entries, [&](const YamlNode::Entry& entry) { put(entry, false); });
      }
    }
    if (index < entries.size()) {
      put(entries[index], true);
    }
  }
  entries = std::move(all);
}

void YamlBuilder::add(Subtree subtree, const std::string& anchor) {
  if (!anchor.empty()) {
    anchored_.add(subtree.size);
    anchors_[anchor] = subtree;
  }
  if (open_.empty() || open_.back().visitsItems) {
    visit(subtree.node);
    return;
  }
  Collection& parent = open_.back();
  const YamlNode& node = *subtree.node;
  parent.size.add(subtree.size);
  parent.depth = std::max(parent.depth, subtree.depth + 1);
  if (parent.node->type == Value::Type::list) {
    parent.node->items.push_back(std::move(subtree.node));
  } else if (auto key = std::exchange(parent.key, std::nullopt); !key) {
    if (node.type == Value::Type::map || node.type == Value::Type::list) {
      fail(node.line, "a key must be text; put a value that starts with { in quotes");
    }
    parent.key = {node.text, node.line, false};
  } else if (key->merges) {
    parent.merged.emplace_back(parent.node->entries.size(), std::move(subtree.node));
  } else {
    parent.node->entries.reserve(4);
    parent.node->entries.push_back({std::move(key->text), key->line, std::move(subtree.node)});
  }
}

void YamlBuilder::visit(const std::shared_ptr<const YamlNode>& node) {
  std::string path;
  for (const Collection& collection : open_) {
    path += collection.visitsItems ? fmt::format("[{}]", collection.visited) : path.empty() ? "items" : ".items";
  }
  const bool isWrapped = !open_.empty() && !open_.back().isOutermost;
  if (node->type != Value::Type::null) {
    visit_({node, std::move(path), isWrapped ? open_[open_.size() - 2].node.get() : nullptr});
  }
  if (!open_.empty()) {
    ++open_.back().visited;
    limit(anchored_, node->line, "the anchors of a list hold");
  }
  heldNodes_ = items_ == Items::visited ? 0 : heldNodes_;
}

}  // namespace ownerguard
