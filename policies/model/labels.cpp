#include "policies/model/labels.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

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

bool Selector::canSelect() const {
  return std::ranges::all_of(requirements, [&](const Requirement& demand) {
    const auto isPermitted = [&](const std::string& value) {
      return std::ranges::all_of(requirements, [&](const Requirement& other) {
        return other.key != demand.key ||
               (other.values.empty() || std::ranges::count(other.values, value) > 0) != other.negated;
      });
    };
    // No list holds this value, so it stands for any other.
    const std::vector<std::string> candidates = demand.values.empty() ? std::vector<std::string>{" "} : demand.values;
    const auto narrows = [&](const Requirement& other) {
      return other.key == demand.key && !other.negated && !other.values.empty();
    };
    const bool isLeftToOthers = demand.negated || (demand.values.empty() && std::ranges::any_of(requirements, narrows));
    return isLeftToOthers || std::ranges::any_of(candidates, isPermitted);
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
