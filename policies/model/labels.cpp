#include "policies/model/labels.h"

#include <algorithm>
#include <cctype>

#include "policies/model/text.h"

namespace ownerguard {

std::string Selector::text() const {
  std::vector<std::string> parts;
  parts.reserve(requirements.size());
  for (const auto& [key, values, negated] : requirements) {
    parts.push_back(values.empty() ? (negated ? "!" : "") + key
                                   : key + (negated ? " notin (" : " in (") + join(values, ",") + ')');
  }
  return join(parts, ",");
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
