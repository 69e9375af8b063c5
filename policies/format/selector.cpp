#include "policies/format/selector.h"

#include <algorithm>
#include <cctype>

#include "policies/model/text.h"

namespace ownerguard {
namespace {

std::string checkedKey(const std::string& key, const Field& place) {
  if (!isLabelKey(key)) {
    place.fail(inQuotes(key) + " is not a valid label key");
  }
  return key;
}

std::string readValue(const Field& field) {
  std::string value = field.text();
  if (!isLabelValue(value)) {
    field.fail(inQuotes(value) + " is not a valid label value");
  }
  return value;
}

Selector::Requirement readExpression(const Field& field) {
  field.allowKeys({"key", "operator", "values"});
  const std::size_t op = field.required("operator").choice({"In", "NotIn", "Exists", "DoesNotExist"});
  Selector::Requirement requirement{.key = checkedKey(field.required("key").text(), field["key"]),
                                    .negated = op % 2 == 1};
  if (op < 2) {
    requirement.values = field.required("values").each(readValue);
  } else if (!field["values"].items().empty()) {
    field["values"].fail("only In and NotIn take values");
  }
  return requirement;
}

}  // namespace

Selector Selector::read(const Field& field) {
  field.allowKeys({"matchLabels", "matchExpressions"});
  Selector selector;
  for (const auto& [key, value] : field["matchLabels"].entries()) {
    selector.requirements.push_back({checkedKey(key, value), {readValue(value)}});
  }
  for (const Field& expression : field["matchExpressions"].items()) {
    selector.requirements.push_back(readExpression(expression));
  }
  return selector;
}

bool Selector::selects(Value object) const {
  const Value labels = object["metadata"]["labels"];
  return std::ranges::all_of(requirements, [&](const Requirement& requirement) {
    const Value label = labels[requirement.key];
    const bool met =
        label.isString() && (requirement.values.empty() || std::ranges::count(requirement.values, label.text()) > 0);
    return met != requirement.negated;
  });
}

bool isLabelValue(std::string_view text) {
  const auto alphanumeric = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  const auto allowed = [&](char letter) {
    return alphanumeric(letter) || letter == '-' || letter == '_' || letter == '.';
  };
  return text.empty() || (text.size() <= 63 && alphanumeric(text.front()) && alphanumeric(text.back()) &&
                          std::ranges::all_of(text, allowed));
}

bool isLabelKey(std::string_view text) {
  const std::size_t slash = text.find('/');
  const std::string_view name = text.substr(slash == std::string_view::npos ? 0 : slash + 1);
  return !name.empty() && isLabelValue(name) &&
         (slash == std::string_view::npos || isDnsSubdomain(text.substr(0, slash)));
}

}  // namespace ownerguard
