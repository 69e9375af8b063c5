#pragma once

#include <optional>
#include <string>

namespace ownerguard {

// A review with all but `metadata` and `status` cut out of its objects, which is all that built-in rules read. Skipping
// JSON costs a fraction of parsing it. Nothing where the text is not JSON of that shape, or lacks the spare capacity of
// Document::kPadding. What is skipped is checked only for its encoding, its strings and its brackets' balance.
std::optional<std::string> outlineOf(const std::string& review);

}  // namespace ownerguard
