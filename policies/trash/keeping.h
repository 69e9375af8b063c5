#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "policies/model/evidence.h"

namespace ownerguard {

// How long the trash keeps a volume. All durations are in seconds.

inline const std::string kKeepForAnnotation = "ownerguard.dev/keep-for";
inline const GroupKind kStorageClassKind{"storage.k8s.io", "StorageClass"};

struct TrashTerms {
  std::int64_t keepFor = 72L * 3600;
  std::int64_t maxKeepFor = 720L * 3600;  // That a claim or a Namespace can ask for.

  bool operator==(const TrashTerms&) const = default;
};

// Nothing for what is no duration, or is over a hundred years.
std::optional<std::int64_t> parseKeepFor(std::string_view text);

inline Value keepForOf(Value object) { return object["metadata"]["annotations"][kKeepForAnnotation]; }

// Whether it is the claim of a generic ephemeral volume.
bool isEphemeral(Value claim);

struct Keeping {
  std::int64_t seconds = 0;
  std::string warning{};  // About an annotation that could not be read.
};

struct Deleted {
  Value volume;
  Value claim;           // Unset where its DELETE was not seen.
  Value homeAtDelete{};  // The claim's Namespace, which may have gone since.
};

// It reads the claim's Namespace and the volume's StorageClass, where they matter.
Keeping keepingOf(const Deleted& deleted, const TrashTerms& terms, std::int64_t now, Evidence& evidence);

}  // namespace ownerguard
