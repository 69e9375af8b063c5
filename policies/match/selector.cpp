#include "policies/match/selector.h"

#include "base/text.h"

namespace ownerguard {
namespace {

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
  Selector::Requirement requirement{.key = checkedLabelKey(field.required("key").text(), field["key"]),
                                    .negated = op % 2 == 1};
  if (op < 2) {
    requirement.values = field.required("values").each(readValue);
  } else if (!field["values"].items().empty()) {
    field["values"].fail("only In and NotIn take values");
  }
  return requirement;
}

}  // namespace

std::string checkedLabelKey(const std::string& key, const Field& place) {
  if (!isLabelKey(key)) {
    place.fail(inQuotes(key) + " is not a valid label key");
  }
  return key;
}

Selector readSelector(const Field& field) {
  field.allowKeys({"matchLabels", "matchExpressions"});
  Selector selector;
  for (const auto& [key, value] : field["matchLabels"].entries()) {
    selector.requirements.push_back({checkedLabelKey(key, value), {readValue(value)}});
  }
  for (const Field& expression : field["matchExpressions"].items()) {
    selector.requirements.push_back(readExpression(expression));
  }
  return selector;
}

}  // namespace ownerguard
