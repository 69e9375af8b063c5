#pragma once

#include <optional>
#include <string_view>

namespace ownerguard {

// A duration as Go and Kubernetes write it, such as 500ms, 1.5s or 1h30m.
std::optional<double> secondsIn(std::string_view duration);

}  // namespace ownerguard
