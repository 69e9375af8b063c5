#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "policies/rulebook.h"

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

}  // namespace ownerguard
