#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/field.h"
#include "policies/match/path.h"
#include "policies/match/scalar.h"

namespace ownerguard {

// Where a value comes from: the first of the paths that is set, or else the literal.
struct Operand {
  std::vector<Path> paths{};
  std::optional<Scalar> literal{};

  bool hasDefault() const { return paths.size() > 1 || literal.has_value(); }
};

// One test of an object, such as `{path: status.ready, atMost: {path: spec.size}}`.
struct Predicate {
  enum class Operator { equals, notEquals, in, notIn, lessThan, atMost, atLeast, greaterThan, exists };
  enum class Result { holds, fails, unreadable };

  Operand subject{};
  Operator op = Operator::equals;
  std::vector<Operand> operands{};
  bool mustExist = true;
  bool forSome = false;  // Otherwise it must hold for every value that the path selects.

  static Predicate read(const Field& field);

  Result test(Value object) const;
  bool fails(Value object) const { return test(object) == Result::fails; }
  // Such as `status.ready is 2, but must be at least 3`, for an object that fails the test.
  std::string describeFailure(Value object) const;
  // Whether it only asks that one field be set, or be one of a few words. Another engine can be given such a test.
  bool isPlain() const;
  const Path& path() const { return subject.paths.front(); }
};

}  // namespace ownerguard
