#pragma once

#include <string>

#include "policies/engine.h"
#include "server/webhook/review.h"

namespace ownerguard {

// The AdmissionReview that answers `review`.
std::string writeResponse(const Review& review, const Verdict& verdict);

}  // namespace ownerguard
