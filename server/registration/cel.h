#pragma once

#include <string>
#include <vector>

// Pieces of CEL that cannot fail to evaluate, whatever the object holds. Under `failurePolicy: Ignore` an error
// silently skips the webhook, and under `Fail` it refuses the write. Users' text only ever becomes string literals.
namespace ownerguard::cel {

using Expression = std::string;

// Both drop repeated terms, and simplify `true` and `false` away.
Expression anyOf(const std::vector<Expression>& terms);
Expression allOf(const std::vector<Expression>& terms);
Expression negation(const Expression& term);

Expression isAmong(const Expression& value, const std::vector<std::string>& texts);
// As isAmong, for names that may end in `*`.
Expression matchesPattern(const Expression& text, const std::vector<std::string>& patterns);

// The value under `keys` in `object` or `oldObject`, or null.
Expression field(const Expression& root, const std::vector<std::string>& keys);
Expression changed(const std::vector<std::string>& keys);

}  // namespace ownerguard::cel
