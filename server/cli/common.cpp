#include "server/cli/common.h"

namespace ownerguard {

Setup::Setup(const SettingsFlags& settings, const ClusterFlags& flags, bool isLive)
    : configuration(readConfiguration(settings)) {
  if (isLive) {
    cluster =
        connectOrBlameFiles(settings, configuration, [&] { return std::make_unique<LiveCluster>(loadAccess(flags)); });
    const PolicyListing listing = cluster->policies();
    configuration.objects = listing.load();
    if (!configuration.objects) {
      printWarning("the cluster's policies and exceptions are left out: " + listing.failure);
    } else {
      for (const PolicyObjects::Skipped& skipped : configuration.objects->skipped()) {
        printWarning("skipped " + skipped.why);
      }
    }
  }
  rulebook = makeRulebook(settings, configuration, isLive ? UnknownNames::refusedIfMistyped : UnknownNames::refused);
  printPolicyWarnings(*rulebook, cluster.get());
}

}  // namespace ownerguard
