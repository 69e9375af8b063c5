// Conditions that must not disappear from a status.

#include <fmt/format.h>

#include "policies/clauses/shared.h"
#include "policies/model/conditions.h"

namespace ownerguard {

class KeepConditions : public Clause {
 public:
  explicit KeepConditions(const ClauseSource& source) {
    source.field.allowKeys({"path", "types"});
    list_ = source.field["path"].isSet() ? readStatusPath(source.field["path"]) : Path::parse("status.conditions");
    types_ = source.field.required("types").each([](const Field& type) { return type.text(); });
    need_.on = Need::Write::statusChanges;
  }

  std::optional<Breach> judge(const PolicyRule&, const ClauseInput& input) const override {
    const auto sent = statusValueAt(list_, input.write.object);
    const auto isCondition = [](Value item) { return item["type"].isString(); };
    if (!sent || (sent->isSet() && !sent->isList()) || !std::ranges::all_of(sent->items(), isCondition)) {
      return {};
    }
    const ConditionsByType before(statusValueAt(list_, input.write.oldObject).value_or(Value()));
    const ConditionsByType after(*sent);
    for (const std::string& type : types_) {
      if (before.contains(type) && !after.contains(type)) {
        return Breach{fmt::format("this write removes the condition {}", inQuotes(type)), "Kubernetes would lose it",
                      "Build the status from the object that was just read"};
      }
    }
    return {};
  }

 private:
  Path list_;
  std::vector<std::string> types_;
};

template std::shared_ptr<const Clause> readClause<KeepConditions>(const ClauseSource&);

}  // namespace ownerguard
