#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "policies/model/write.h"

namespace ownerguard {

struct Review {
  Document document{};  // Keeps the write's Values alive.
  std::string uid{};
  std::optional<Write> write{};  // Unset for CONNECT, which writes nothing.
};

// Reads an AdmissionReview v1. Throws InputError, naming the field and never quoting the object.
Review readReview(const std::string& body);

// How long lookups may take, given the API server's `?timeout=` (a Go duration, or empty).
std::chrono::milliseconds lookupBudget(std::string_view timeout);

}  // namespace ownerguard
