#include "server/registration/self_check.h"

#include <csignal>
#include <iostream>

#include "server/cli/commands.h"
#include "server/cli/flag_values.h"
#include "server/kube/client.h"

namespace ownerguard {

int selfCheck(const SelfCheckFlags& flags) {
  const Instant deadline = Clock::now() + parseDuration("--wait", flags.wait);
  const ClusterAccess access = isInPod() ? loadOwnAccess(flags.cluster) : loadAccess(flags.cluster);
  const std::string ns = flags.cluster.ns.empty() ? access.ns : flags.cluster.ns;
  std::signal(SIGPIPE, SIG_IGN);
  Client client(access);
  while (true) {
    const ProbeResult result = sendProbe(client, ns, kGuardProbe);
    if (result.failure.empty()) {
      std::cout << "The API server calls both of ownerguard's webhooks.\n";
      return 0;
    }
    if (Clock::now() >= deadline) {
      const std::string failure = "self-check in namespace " + ns + ": " + result.failure;
      if (!result.wasTried) {
        throw InputError(failure);
      }
      std::cout << failure << '\n';
      return 1;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
  }
}

}  // namespace ownerguard
