#include <fmt/format.h>

#include <algorithm>

#include "policies/format/breach.h"
#include "policies/model/conditions.h"
#include "policies/model/text.h"

namespace ownerguard {
namespace {

constexpr const char* kStoredAnyway = "Kubernetes stores it as it is. Correct the controller that writes this status";

bool fails(const Predicate& predicate, Value object) { return predicate.test(object) == Predicate::Result::fails; }

// What a path with no wildcard leads to. Nothing where the status is no map, or has another shape than the path.
std::optional<Value> valueAt(const Path& path, Value object) {
  const auto values = object["status"].isMap() ? path.select(object) : std::nullopt;
  return values && values->size() == 1 ? std::optional(values->front()) : std::nullopt;
}

bool isAmong(const Scalar& value, const std::vector<Scalar>& others) {
  return std::ranges::any_of(others, [&](const Scalar& other) { return equal(value, other).value_or(false); });
}

std::optional<Breach> judge(const Require& clause, const PolicyRule& rule, const ClauseInput& input) {
  const Write& write = input.write;
  // Before its first status an object meets no requirement, and that is no stored fault.
  const bool matchedBefore = write.oldObject["status"].isMap() && write.oldObject["status"].size() > 0 &&
                             rule.match.matches(write, write.oldObject);
  for (const Predicate& predicate : clause.tests) {
    if (fails(predicate, write.object) && !(matchedBefore && fails(predicate, write.oldObject))) {
      return Breach{predicate.describeFailure(write.object), kStoredAnyway};
    }
  }
  return {};
}

std::optional<Breach> judge(const Related& clause, const PolicyRule& rule, const ClauseInput& input) {
  const Write& write = input.write;
  const auto name = clause.object.name.name(write.object);
  // What the other object held at an earlier write is not known, so only the write that enters the match is judged.
  if (!name || write.origin == Origin::storage || rule.match.matches(write, write.oldObject)) {
    return {};
  }
  const ObjectAnswer answer = input.evidence.findNamed(clause.object.kind, write.ns, *name, true);
  for (const Predicate& predicate : clause.tests) {
    if (answer.object && fails(predicate, answer.object->content.root())) {
      return Breach{fmt::format("in {} {}, {}", clause.object.kind.kind, inQuotes(*name),
                                predicate.describeFailure(answer.object->content.root())),
                    kStoredAnyway};
    }
  }
  return {};
}

std::optional<Breach> judge(const Transitions& clause, const PolicyRule&, const ClauseInput& input) {
  const auto from = Scalar::of(valueAt(clause.path, input.write.oldObject).value_or(Value()));
  const auto sent = valueAt(clause.path, input.write.object);
  if (!from || !sent) {
    return {};
  }
  const auto exits =
      std::ranges::find_if(clause.exits, [&](const Transitions::Exit& exit) { return isAmong(*from, {exit.from}); });
  if (exits == clause.exits.end()) {
    return {};
  }
  const std::string advice = "Kubernetes would store it over the later value. Read the object again before writing";
  const std::string subject =
      fmt::format("{} goes from {}{}", clause.path.text(), exits->to.empty() ? "the terminal " : "", from->describe());
  if (!sent->isSet()) {
    return Breach{subject + " to unset", advice, Severity::mild};
  }
  const auto to = Scalar::of(*sent);
  if (!to || equal(*from, *to).value_or(true) || isAmong(*to, exits->to)) {
    return {};
  }
  return Breach{subject + " to " + to->describe(), advice};
}

std::optional<Breach> judge(const KeepConditions& clause, const PolicyRule&, const ClauseInput& input) {
  const auto sent = valueAt(clause.list, input.write.object);
  const auto isCondition = [](Value item) { return item["type"].isString(); };
  if (!sent || (sent->isSet() && !sent->isList()) || !std::ranges::all_of(sent->items(), isCondition)) {
    return {};
  }
  const ConditionsByType before(valueAt(clause.list, input.write.oldObject).value_or(Value()));
  const ConditionsByType after(*sent);
  for (const std::string& type : clause.types) {
    if (before.contains(type) && !after.contains(type)) {
      return Breach{fmt::format("this write removes the condition {}", inQuotes(type)),
                    "Kubernetes would lose it. Build the status from the object that was just read"};
    }
  }
  return {};
}

template <typename OtherClause>
std::optional<Breach> judge(const OtherClause&, const PolicyRule&, const ClauseInput&) {
  return {};
}

}  // namespace

std::optional<Breach> findStatusBreach(const PolicyRule& rule, const ClauseInput& input) {
  // Defaults must not make something out of a status that is null or no map.
  if (!input.write.object["status"].isMap()) {
    return {};
  }
  return std::visit([&](const auto& clause) { return judge(clause, rule, input); }, rule.clause);
}

}  // namespace ownerguard
