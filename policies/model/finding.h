#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ownerguard {

// In order of strictness.
enum class Mode { off, audit, warn, deny };

inline const std::vector<std::string_view> kModeNames{"off", "audit", "warn", "deny"};

inline std::string_view nameOf(Mode mode) { return kModeNames.at(static_cast<std::size_t>(mode)); }

// The HTTP status of a denial.
enum class Denial { forbidden = 403, conflict = 409, invalid = 422 };

// From the most severe to the least.
enum class Severity {
  full,
  mild,        // Harms nothing yet: `deny` mode only warns, unless the settings are strict.
  undeniable,  // Never denied, because a lookup had no answer or a removal must go on.
};

// A claim that a write takes along, and whose volume the trash will keep.
struct DoomedClaim {
  std::string uid;
  std::string volume;
};

// What a rule or a policy found. It knows nothing of modes.
struct Fault {
  std::string problem{};  // With what Kubernetes would do. Empty where nothing is certain.
  std::string fix{};
  Severity severity = Severity::full;
  // How severe it would be if the lookups that had no answer went against the write, where that is worse.
  std::optional<Severity> atWorst{};
  std::vector<DoomedClaim> doomed{};
};

// What would have been done, were the settings not observing.
enum class Withheld { nothing, denial, repair };

// A fault or a repair, with the mode that the engine applied to it.
struct Finding {
  std::string rule{};
  Mode mode = Mode::warn;
  std::string problem{};  // For a repair, also what that does.
  std::string fix{};
  Denial denial = Denial::forbidden;
  bool repaired = false;
  Withheld withheld = Withheld::nothing;
  bool isNotice = false;   // It is about a write that may well be meant.
  bool foretells = false;  // These two as in Rule.
  bool relents = false;
  std::string exception{};  // The one that has lowered it.

  std::string message() const {
    return "ownerguard " + rule + (withheld == Withheld::denial ? " would deny: " : ": ") + problem +
           (fix.empty() ? "" : ". ") + fix;
  }
};

}  // namespace ownerguard
