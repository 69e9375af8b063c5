#pragma once

#include <chrono>

namespace ownerguard {

using Clock = std::chrono::steady_clock;
using Instant = Clock::time_point;

}  // namespace ownerguard
