#include "base/field.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"

namespace ownerguard {
namespace {

std::string listed(const std::vector<std::string_view>& words) { return fmt::to_string(fmt::join(words, ", ")); }

// Spliced, as every object of a dump comes through here.
void appendJson(std::string& json, const YamlNode& node) {
  const char* separator = "";
  switch (node.type) {
    case Value::Type::map:
      json += '{';
      for (const YamlNode::Entry& entry : node.entries) {
        appendJsonString(json += std::exchange(separator, ","), entry.key);
        appendJson(json += ':', *entry.value);
      }
      json += '}';
      break;
    case Value::Type::list:
      json += '[';
      for (const auto& item : node.items) {
        appendJson(json += std::exchange(separator, ","), *item);
      }
      json += ']';
      break;
    case Value::Type::string:
      appendJsonString(json, node.text);
      break;
    case Value::Type::boolean:
      json += node.boolean ? "true" : "false";
      break;
    case Value::Type::integer:
      json += std::to_string(node.integer);
      break;
    case Value::Type::real:
      json += fmt::to_string(node.real);  // Which makes 1.0 an integer, as it is for kubectl.
      break;
    default:
      json += "null";
  }
}

std::shared_ptr<const YamlNode> nodeOf(Value value, const std::string& name, int depth) {
  constexpr int kMaxDepth = 100;
  if (depth > kMaxDepth) {
    throw InputError(fmt::format("{}: it nests more than {} levels", name, kMaxDepth));
  }
  YamlNode node{.type = value.isSet() ? value.type() : Value::Type::null,
                .text = value.isString() || value.isMap() || value.isList() ? value.string() : value.json(),
                .boolean = value.boolean() == true,
                .integer = value.integer().value_or(0),
                .real = value.number().value_or(0)};
  value.forEachItem([&](Value item) { node.items.push_back(nodeOf(item, name, depth + 1)); });
  value.forEachMember([&](std::string_view key, Value member) {
    node.entries.push_back({std::string(key), 0, nodeOf(member, name, depth + 1)});
  });
  return std::make_shared<const YamlNode>(std::move(node));
}

}  // namespace

std::vector<Field> Field::documents(const Source& source, std::size_t secretsFrom) {
  std::vector<Field> fields;
  for (const auto& node : parseYaml(source, secretsFrom)) {
    fields.push_back({node, source.name, node->line, ""});
  }
  return fields;
}

Field Field::of(Value document, const std::string& name) { return {nodeOf(document, name, 0), name, 0, ""}; }

std::string Field::location() const { return line_ == 0 ? file_ : fmt::format("{}:{}", file_, line_); }

std::string Field::describe(std::string_view cause) const {
  return fmt::format("{}: {}{}{}", location(), path_, path_.empty() ? "" : ": ", cause);
}

void Field::expect(Value::Type type, std::string_view description) const {
  if (isSet() && node_->type != type) {
    fail(fmt::format("expected {}", description));
  }
}

Field Field::child(const YamlNode::Entry& entry) const {
  return {entry.value, file_, entry.line, (path_.empty() ? "" : path_ + '.') + printable(entry.key)};
}

void Field::allowKeys(const std::vector<std::string_view>& keys) const {
  expect(Value::Type::map, "a map with keys among " + listed(keys));
  for (const YamlNode::Entry& entry : node_->entries) {
    if (std::ranges::count(keys, entry.key) == 0) {
      Field(node_, file_, entry.line, path_)
          .fail(fmt::format("unknown key {}; the nearest valid key is \"{}\" (of {})", inQuotes(escaped(entry.key)),
                            nearest(entry.key, keys), listed(keys)));
    }
  }
}

std::string_view Field::oneOf(const std::vector<std::string_view>& keys) const {
  const auto present = [&](std::string_view key) { return (*this)[key].isSet(); };
  if (std::ranges::count_if(keys, present) != 1) {
    fail("needs exactly one of " + listed(keys));
  }
  return *std::ranges::find_if(keys, present);
}

Field Field::operator[](std::string_view key) const {
  expect(Value::Type::map, "a map");
  const auto found = std::ranges::find(node_->entries, key, &YamlNode::Entry::key);
  return child(found != node_->entries.end() ? *found
                                             : YamlNode::Entry{std::string(key), line_, std::make_shared<YamlNode>()});
}

Field Field::required(std::string_view key) const {
  Field field = (*this)[key];
  if (!field.isSet()) {
    field.fail("is required");
  }
  return field;
}

std::vector<std::pair<std::string, Field>> Field::entries() const {
  expect(Value::Type::map, "a map");
  std::vector<std::pair<std::string, Field>> fields;
  fields.reserve(node_->entries.size());
  for (const YamlNode::Entry& entry : node_->entries) {
    fields.emplace_back(entry.key, child(entry));
  }
  return fields;
}

std::vector<Field> Field::items() const {
  expect(Value::Type::list, "a list");
  std::vector<Field> fields;
  fields.reserve(node_->items.size());
  for (const auto& item : node_->items) {
    fields.push_back({item, file_, item->line, fmt::format("{}[{}]", path_, fields.size())});
  }
  return fields;
}

std::string Field::text() const {
  if (!isSet() || isMap() || node_->type == Value::Type::list) {
    fail(isMap() ? "expected text; put a value that starts with { in quotes" : "expected text");
  }
  return node_->text;
}

std::size_t Field::choice(const std::vector<std::string_view>& choices) const {
  const auto found = std::ranges::find(choices, text());
  if (found == choices.end()) {
    fail(fmt::format("{} is not one of {}", inQuotes(escaped(text())), listed(choices)));
  }
  return found - choices.begin();
}

bool Field::boolean() const {
  return node_->type == Value::Type::boolean ? node_->boolean : choice({"true", "false", "on", "off"}) % 2 == 0;
}

std::vector<std::string> Field::patterns() const {
  std::vector<std::string> patterns;
  for (const Field& item : items()) {
    const std::string& pattern = patterns.emplace_back(item.text());
    if (pattern.empty() || pattern.find('*') < pattern.size() - 1) {
      item.fail("expected a name, or the start of one followed by *");
    }
  }
  return patterns;
}

Document toDocument(const Field& field) try {
  std::string json;
  appendJson(json, field.node());
  return Document::parse(json);
} catch (const InputError&) {
  field.fail("the text is neither UTF-8 nor UTF-16");
}

}  // namespace ownerguard
