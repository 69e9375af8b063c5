// Any file of manifests is refused with its name, or can be checked.

#include <sys/mman.h>
#include <unistd.h>

#include "policies/load/policy_source.h"
#include "server/tools/check/dry_run.h"
#include "tests/fuzz/fuzz.h"

namespace ownerguard::fuzz {

void run(std::string_view input) {
  static const Rulebook kRulebook({}, packSource()->load().policies);
  static const int kFile = ::memfd_create("manifests", 0);
  static const std::string kPath = "/proc/self/fd/" + std::to_string(kFile);
  const auto size = static_cast<ssize_t>(input.size());
  require(::ftruncate(kFile, size) == 0 && ::pwrite(kFile, input.data(), input.size(), 0) == size,
          "the file is written");
  std::vector<Manifest> manifests;
  try {
    readManifestFile(kPath, [&](const Manifest& manifest) { manifests.push_back(manifest); });
  } catch (const InputError& error) {
    require(std::string_view(error.what()).starts_with(kPath), "an error names the file");
  }
  Inventory inventory(Inventory::Coverage::seenKinds);
  inventory.addAll(manifests);
  for (const Manifest& manifest : manifests) {
    manifest.isReview() ? replay(kRulebook, manifest, inventory) : dryRun(kRulebook, {manifest}, inventory);
  }
}

}  // namespace ownerguard::fuzz
