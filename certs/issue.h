#pragma once

#include <string>
#include <vector>

#include "certs/bundle.h"

namespace ownerguard::certs {

// For certificates that nothing renews.
inline constexpr std::chrono::days kTenYears{3650};

// A new CA and a serving certificate from it, for these DNS names and IP addresses. The CA's key is discarded, so
// nobody can steal it. Throws std::runtime_error.
Bundle issue(const std::vector<std::string>& hosts, Time from = now(), std::chrono::seconds lifetime = kTenYears);

}  // namespace ownerguard::certs
