#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "base/padded_text.h"
#include "policies/engine/engine.h"
#include "policies/engine/rulebook.h"

namespace ownerguard {

struct Review {
  Document document{};  // Keeps the write's Values alive.
  std::string uid{};
  std::optional<Write> write{};  // Unset for CONNECT, which writes nothing.
};

// Reads an AdmissionReview v1. Throws InputError, naming the field and never quoting the object.
Review readReview(std::string_view body);
// The same, but of a large one it reads only what the rulebook can need.
Review readReview(const PaddedText& body, const Rulebook& rulebook, std::size_t largestReadWhole = 32UL << 10U);

// How long lookups may take, given the API server's `?timeout=` (a Go duration, or empty).
std::chrono::milliseconds lookupBudget(std::string_view timeout);

// The AdmissionReview that answers `review`.
std::string writeResponse(const Review& review, const Verdict& verdict);

// A review with all but `metadata` and `status` cut out of its objects, which is all that built-in rules read. Skipping
// JSON costs a fraction of parsing it. Nothing for a DELETE, or where the text is not JSON of that shape. What is
// skipped is checked only for its encoding, its strings and its brackets' balance.
std::optional<std::string> trimReview(const PaddedText& review);

}  // namespace ownerguard
