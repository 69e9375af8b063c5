#include "policies/engine/rule_index.h"

#include <algorithm>

namespace ownerguard {

void RuleIndex::add(BoundRule entry) {
  const auto& requirements = entry.rule->match.selector.requirements;
  const auto demanded = std::ranges::find_if(requirements, [](const Selector::Requirement& requirement) {
    return !requirement.negated && !requirement.values.empty();
  });
  if (demanded == requirements.end()) {
    unindexed_.push_back(rules_.size());
  } else {
    for (const std::string& value : demanded->values) {
      byLabel_[demanded->key][value].push_back(rules_.size());
    }
  }
  rules_.push_back(entry);
}

std::vector<BoundRule> RuleIndex::selecting(Value object) const {
  Positions positions = unindexed_;
  if (!byLabel_.empty()) {
    object["metadata"]["labels"].forEachMember([&](std::string_view key, Value label) {
      if (const auto values = byLabel_.find(key); values != byLabel_.end()) {
        if (const auto found = values->second.find(label.text()); found != values->second.end()) {
          positions.insert(positions.end(), found->second.begin(), found->second.end());
        }
      }
    });
  }
  std::ranges::sort(positions);
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  std::vector<BoundRule> selected;
  for (const std::size_t position : positions) {
    if (rules_[position].rule->match.selector.selects(object)) {
      selected.push_back(rules_[position]);
    }
  }
  return selected;
}

}  // namespace ownerguard
