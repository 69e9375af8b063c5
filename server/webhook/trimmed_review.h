#pragma once

#include <optional>
#include <string>

#include "base/padded_text.h"

namespace ownerguard {

// A review with all but `metadata` and `status` cut out of its objects, which is all that built-in rules read. Skipping
// JSON costs a fraction of parsing it. Nothing where the text is not JSON of that shape. What is skipped is checked
// only for its encoding, its strings and its brackets' balance.
std::optional<std::string> trimReview(const PaddedText& review);

}  // namespace ownerguard
