#include "server/registration/cel.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"

namespace ownerguard::cel {
namespace {

Expression combine(const std::vector<Expression>& terms, std::string_view op, const char* neutral,
                   const char* deciding) {
  std::set<std::string_view> seen{neutral};
  std::vector<Expression> kept;
  std::ranges::copy_if(terms, std::back_inserter(kept),
                       [&](const Expression& term) { return seen.insert(term).second; });
  if (seen.contains(deciding)) {
    return deciding;
  }
  if (kept.size() < 2) {
    return kept.empty() ? neutral : kept.front();
  }
  return '(' + join(kept, op) + ')';
}

// The API server guarantees the shape of these; anything else may be a list where a map is expected.
bool isAlwaysMap(const std::vector<std::string>& keys, std::size_t length) {
  return keys[0] == "metadata" && (length == 1 || (length == 2 && (keys[1] == "labels" || keys[1] == "annotations")));
}

}  // namespace

Expression anyOf(const std::vector<Expression>& terms) { return combine(terms, " || ", "false", "true"); }

Expression allOf(const std::vector<Expression>& terms) { return combine(terms, " && ", "true", "false"); }

Expression negation(const Expression& term) {
  if (term == "true" || term == "false") {
    return term == "true" ? "false" : "true";
  }
  return "!(" + term + ')';
}

Expression isAmong(const Expression& value, const std::vector<std::string>& texts) {
  std::vector<std::string> literals;
  std::ranges::transform(std::set(texts.begin(), texts.end()), std::back_inserter(literals), jsonString);
  if (literals.size() < 2) {
    return literals.empty() ? "false" : fmt::format("{} == {}", value, literals.front());
  }
  return fmt::format("{} in [{}]", value, join(literals, ", "));
}

Expression matchesPattern(const Expression& text, const std::vector<std::string>& patterns) {
  std::vector<std::string> names;
  std::vector<Expression> terms;
  for (const std::string& pattern : patterns) {
    if (pattern.ends_with('*')) {
      terms.push_back(fmt::format("{}.startsWith({})", text, jsonString(pattern.substr(0, pattern.size() - 1))));
    } else {
      names.push_back(pattern);
    }
  }
  terms.push_back(isAmong(text, names));
  return anyOf(terms);
}

Expression field(const Expression& root, const std::vector<std::string>& keys) {
  Expression chain = root;
  std::vector<Expression> guards;
  for (std::size_t index = 0; index < keys.size(); ++index) {
    if (index > 0 && !isAlwaysMap(keys, index)) {
      guards.push_back(fmt::format("type({}.orValue(null)) == map", chain));
    }
    chain += fmt::format("[?{}]", jsonString(keys[index]));
  }
  const Expression value = fmt::format("dyn({}.orValue(null))", chain);
  return guards.empty() ? value : fmt::format("({} ? {} : null)", allOf(guards), value);
}

Expression changed(const std::vector<std::string>& keys) {
  return fmt::format("{} != {}", field("object", keys), field("oldObject", keys));
}

}  // namespace ownerguard::cel
