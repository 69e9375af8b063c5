#include "policies/match/path.h"

#include <algorithm>

#include "base/input_error.h"
#include "base/text.h"

namespace ownerguard {
namespace {

constexpr std::size_t kMaxSteps = 16;
constexpr std::string_view kKeyLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";

[[noreturn]] void expected(std::string_view what, std::string_view rest) {
  throw InputError("expected " + std::string(what) + (rest.empty() ? " at the end" : " at " + inQuotes(rest)));
}

bool skip(std::string_view& text, char letter) {
  const bool found = text.starts_with(letter);
  text.remove_prefix(found ? 1 : 0);
  return found;
}

std::string take(std::string_view& text, std::size_t end, std::string_view what) {
  std::string taken(text.substr(0, end));
  if (taken.empty()) {
    expected(what, text);
  }
  text.remove_prefix(taken.size());
  return taken;
}

std::string takeKey(std::string_view& text) { return take(text, text.find_first_not_of(kKeyLetters), "a key"); }

std::optional<std::string> takeQuoted(std::string_view& text) {
  const char quote = text.starts_with('\'') ? '\'' : '"';
  if (!skip(text, quote)) {
    return {};
  }
  std::string taken;
  while (!skip(text, quote)) {
    skip(text, '\\');
    taken += take(text, 1, "a closing quote");
  }
  return taken;
}

// kubectl keeps a copy of the whole object under one annotation, a Secret's data included.
std::vector<Value> itemsOrValues(Value value) {
  std::vector<Value> items = value.items();
  value.forEachMember([&](std::string_view key, Value member) {
    if (key != kLastAppliedAnnotation) {
      items.push_back(member);
    }
  });
  return items;
}

}  // namespace

Path::Step Path::consumeBrackets(std::string_view& text) {
  if (skip(text, '*')) {
    return {Step::Kind::everyItem};
  }
  if (auto key = takeQuoted(text)) {
    return {Step::Kind::key, std::move(*key)};
  }
  const std::string_view start = text;
  std::string key = takeKey(text);
  if (!skip(text, '=') || text.starts_with('=')) {
    expected(R"([*], ["key"] or [key=value])", start);
  }
  auto value = takeQuoted(text);
  return {Step::Kind::itemWhere, std::move(key), value ? std::move(*value) : take(text, text.find(']'), "a value")};
}

Path Path::consume(std::string_view& text) {
  const std::string_view start = text;
  Path path;
  do {
    path.steps_.push_back({Step::Kind::key, takeKey(text)});
    while (skip(text, '[')) {
      path.steps_.push_back(consumeBrackets(text));
      if (!skip(text, ']')) {
        expected("]", text);
      }
    }
  } while (skip(text, '.'));
  if (path.steps_.size() > kMaxSteps) {
    throw InputError("a path has at most " + std::to_string(kMaxSteps) + " steps");
  }
  path.text_ = start.substr(0, start.size() - text.size());
  return path;
}

Path Path::parse(std::string_view text) {
  Path path = consume(text);
  if (!text.empty()) {
    expected(R"(. or [ (write a key with dots or slashes as ["x.y/z"]))", text);
  }
  return path;
}

std::optional<std::vector<Value>> Path::select(Value root) const {
  std::vector<Value> values{root};
  for (const Step& step : steps_) {
    std::vector<Value> next;
    for (const Value value : values) {
      if (value.isSet() && !value.isMap() && (step.kind == Step::Kind::key || !value.isList())) {
        return {};
      }
      if (step.kind == Step::Kind::key) {
        next.push_back(value[step.key]);
        continue;
      }
      const std::size_t before = next.size();
      for (const Value item : itemsOrValues(value)) {
        if (step.kind == Step::Kind::itemWhere && !item.isMap()) {
          return {};
        }
        const Value field = item[step.key];
        if (step.kind == Step::Kind::everyItem ||
            (field.isString() ? field.text() == step.value : field.isSet() && field.json() == step.value)) {
          next.push_back(item);
        }
      }
      if (step.kind == Step::Kind::itemWhere && next.size() == before) {
        next.emplace_back();
      }
    }
    values = std::move(next);
  }
  return values;
}

bool Path::hasWildcard() const { return std::ranges::count(steps_, Step::Kind::everyItem, &Step::kind) > 0; }

bool Path::hasKey(std::string_view key) const { return std::ranges::count(steps_, key, &Step::key) > 0; }

std::vector<std::string> Path::leadingKeys() const {
  std::vector<std::string> keys;
  for (const Step& step : steps_) {
    if (step.kind != Step::Kind::key) {
      break;
    }
    keys.push_back(step.key);
  }
  return keys;
}

}  // namespace ownerguard
