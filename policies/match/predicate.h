#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/field.h"
#include "policies/match/path.h"
#include "policies/match/scalar.h"

namespace ownerguard {

// What a test reads. Without a stored object, a test that needs one cannot be read.
struct Tested {
  Value object;
  Value stored{};
};

// Where a value comes from: the first of the fields that is set, or else the literal.
struct Operand {
  struct Source {
    Path path;
    bool isOld = false;  // In the stored object.
  };

  std::vector<Source> fields{};
  std::optional<Scalar> literal{};

  bool hasDefault() const { return fields.size() > 1 || literal.has_value(); }
};

// One test of an object, such as `{path: status.ready, atMost: {path: spec.size}}`.
struct Predicate {
  enum class Operator { equals, notEquals, in, notIn, lessThan, atMost, atLeast, greaterThan, exists, contains };
  enum class Result { holds, fails, unreadable };

  Operand subject{};
  Operator op = Operator::equals;
  std::vector<Operand> operands{};
  bool mustExist = true;
  bool forSome = false;  // Otherwise it must hold for every value that the path selects.

  static Predicate read(const Field& field);

  Result test(Tested tested) const;
  bool holds(Tested tested) const { return test(tested) == Result::holds; }
  bool fails(Tested tested) const { return test(tested) == Result::fails; }
  // Such as `status.ready is 2, but must be at least 3`, for an object that fails the test.
  std::string describeFailure(Tested tested) const;
  // Whether it only asks that one field be set, or be one of a few words. Another engine can be given such a test.
  bool isPlain() const;
  const Path& path() const { return subject.fields.front().path; }
  std::vector<Operand::Source> fieldsRead() const;
  bool readsOld() const;
};

}  // namespace ownerguard
