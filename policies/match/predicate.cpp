#include "policies/match/predicate.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace ownerguard {
namespace {

using Operator = Predicate::Operator;
using Result = Predicate::Result;

// In the order of Predicate::Operator.
const std::vector<std::string_view> kOperators{"equals", "notEquals", "in",          "notIn",  "lessThan",
                                               "atMost", "atLeast",   "greaterThan", "exists", "contains"};

// Appends a literal, or a `{path, default}` or an `{old, default}`, and the defaults behind it.
void readOperand(const Field& field, Operand& operand) {
  if (!field.isMap()) {
    operand.literal = Scalar::of(field.node());
    if (!operand.literal) {
      field.fail("expected a string, a number, a boolean or {path: ...}");
    }
    return;
  }
  field.allowKeys({"path", "old", "default"});
  const std::string_view key = field["old"].isSet() ? field.oneOf({"path", "old"}) : "path";
  operand.fields.push_back({field.required(key).parsed(Path::parse), key == "old"});
  if (operand.fields.back().path.hasWildcard()) {
    field[key].fail("must lead to one value, so it cannot hold [*]");
  }
  if (field["default"].isSet()) {
    readOperand(field["default"], operand);
  }
}

Operand operandOf(const Field& field) {
  Operand operand;
  readOperand(field, operand);
  return operand;
}

// Operators write "" for "use the default", so a default covers that too.
bool isOmitted(Value value) { return !value.isSet() || (value.isString() && value.text().empty()); }

std::optional<std::vector<Value>> select(const Operand::Source& source, Tested tested) {
  return source.isOld && !tested.stored.isSet() ? std::nullopt
                                                : source.path.select(source.isOld ? tested.stored : tested.object);
}

// The operand's value, trying its fields from `first` on.
std::optional<Scalar> resolve(const Operand& operand, Tested tested, std::size_t first = 0) {
  for (std::size_t index = first; index < operand.fields.size(); ++index) {
    const auto values = select(operand.fields[index], tested);
    if (!values) {
      return {};
    }
    const bool isLastResort = index + 1 == operand.fields.size() && !operand.literal;
    if (isLastResort || !isOmitted(values->front())) {
      return Scalar::of(values->front());
    }
  }
  return operand.literal;
}

Result resultOf(bool holds) { return holds ? Result::holds : Result::fails; }

Result compare(Operator op, const std::optional<Scalar>& value, const std::vector<Scalar>& others) {
  if (!value) {
    return Result::unreadable;
  }
  if (op == Operator::contains) {
    return resultOf(std::ranges::any_of(
        others, [&](const Scalar& part) { return value->text.find(part.text) != std::string::npos; }));
  }
  if (op <= Operator::notIn) {
    const bool wanted = op == Operator::equals || op == Operator::in;
    bool comparable = false;
    for (const Scalar& other : others) {
      const auto same = equal(*value, other);
      if (same.value_or(false)) {
        return resultOf(wanted);
      }
      comparable = comparable || same.has_value();
    }
    return comparable ? resultOf(!wanted) : Result::unreadable;
  }
  const std::partial_ordering ordering = order(*value, others.front());
  if (ordering == std::partial_ordering::unordered) {
    return Result::unreadable;
  }
  if (std::is_eq(ordering)) {
    return resultOf(op == Operator::atMost || op == Operator::atLeast);
  }
  return resultOf(std::is_lt(ordering) == (op == Operator::lessThan || op == Operator::atMost));
}

// One deciding value settles it, whatever else cannot be read.
Result combine(const std::vector<Result>& results, bool forSome) {
  const Result deciding = forSome ? Result::holds : Result::fails;
  if (std::ranges::count(results, deciding) > 0) {
    return deciding;
  }
  return results.empty() || std::ranges::count(results, Result::unreadable) > 0 ? Result::unreadable : results.front();
}

// The result for each value that a predicate selects. There is none where it cannot be read.
struct Evaluation {
  struct One {
    std::optional<Scalar> value;
    Result result;
  };

  std::vector<Scalar> others{};
  std::vector<One> values{};
};

Evaluation evaluate(const Predicate& predicate, Tested tested) {
  auto selected = select(predicate.subject.fields.front(), tested);
  if (!selected) {
    return {};
  }
  const bool hasDefault = predicate.subject.hasDefault();
  if (selected->empty() && (hasDefault || (predicate.op == Operator::exists && !predicate.mustExist))) {
    selected->emplace_back();
  }
  Evaluation evaluation;
  for (const Operand& operand : predicate.operands) {
    auto other = resolve(operand, tested);
    if (!other) {
      return {};
    }
    evaluation.others.push_back(std::move(*other));
  }
  const std::optional<Scalar> fallback = resolve(predicate.subject, tested, 1);
  for (const Value value : *selected) {
    std::optional<Scalar> scalar = hasDefault && isOmitted(value) ? fallback : Scalar::of(value);
    const Result result = predicate.op == Operator::exists ? resultOf(value.isSet() == predicate.mustExist)
                                                           : compare(predicate.op, scalar, evaluation.others);
    evaluation.values.push_back({std::move(scalar), result});
  }
  return evaluation;
}

}  // namespace

Predicate Predicate::read(const Field& field) {
  std::vector<std::string_view> keys = kOperators;
  keys.insert(keys.end(), {"path", "default", "for", "old"});
  field.allowKeys(keys);

  Predicate predicate;
  predicate.subject.fields.push_back({field.required("path").parsed(Path::parse), field["old"].isTrue()});
  if (field["default"].isSet()) {
    readOperand(field["default"], predicate.subject);
  }
  predicate.forSome = field["for"].isSet() && field["for"].choice({"every", "some"}) == 1;

  const std::string_view name = field.oneOf(kOperators);
  const Field argument = field[name];
  predicate.op = static_cast<Operator>(std::ranges::find(kOperators, name) - kOperators.begin());
  if (predicate.op == Operator::exists) {
    predicate.mustExist = argument.boolean();
    if (predicate.subject.hasDefault()) {
      field["default"].fail("has no meaning beside exists");
    }
  } else if (predicate.op == Operator::in || predicate.op == Operator::notIn || predicate.op == Operator::contains) {
    predicate.operands = argument.each(operandOf);
  } else {
    const Operand& operand = predicate.operands.emplace_back(operandOf(argument));
    if (predicate.op >= Operator::lessThan && operand.literal && !operand.literal->number) {
      argument.fail("expected a number");
    }
  }
  return predicate;
}

bool Predicate::isPlain() const {
  const auto isWord = [](const Operand& operand) {
    return operand.fields.empty() && operand.literal && operand.literal->isPlainWord();
  };
  return !readsOld() && path().isOnlyKeys() && !subject.hasDefault() &&
         (op == Operator::exists
              ? mustExist
              : (op == Operator::equals || op == Operator::in) && std::ranges::all_of(operands, isWord));
}

std::vector<Operand::Source> Predicate::fieldsRead() const {
  std::vector<Operand::Source> fields = subject.fields;
  for (const Operand& operand : operands) {
    fields.insert(fields.end(), operand.fields.begin(), operand.fields.end());
  }
  return fields;
}

bool Predicate::readsOld() const {
  const auto reads = [](const Operand& operand) {
    return std::ranges::any_of(operand.fields, &Operand::Source::isOld);
  };
  return reads(subject) || std::ranges::any_of(operands, reads);
}

Result Predicate::test(Tested tested) const {
  std::vector<Result> results;
  std::ranges::transform(evaluate(*this, tested).values, std::back_inserter(results), &Evaluation::One::result);
  return combine(results, forSome);
}

std::string Predicate::describeFailure(Tested tested) const {
  const std::string name = (subject.fields.front().isOld ? "the stored " : "") + path().text();
  if (op == Operator::exists) {
    return name + (mustExist ? " must be set" : " must not be set");
  }
  // In the order of Predicate::Operator.
  constexpr std::array kDemands{"be",         "not be",      "be one of",    "be none of", "be less than",
                                "be at most", "be at least", "be more than", "",           "contain one of"};
  const Evaluation evaluation = evaluate(*this, tested);
  const auto failed = std::ranges::find(evaluation.values, Result::fails, &Evaluation::One::result);
  const std::optional<Scalar> value = failed == evaluation.values.end() ? std::nullopt : failed->value;
  std::vector<std::string> others;
  std::ranges::transform(evaluation.others, std::back_inserter(others), &Scalar::describe);
  return fmt::format("{} is {}, but must {} {}", name, value && !value->text.empty() ? value->describe() : "unset",
                     kDemands.at(static_cast<std::size_t>(op)), firstFew(others));
}

}  // namespace ownerguard
