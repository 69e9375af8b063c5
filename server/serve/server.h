#pragma once

#include "server/config/configuration.h"
#include "server/kube/access.h"
#include "server/registration/installation_sync.h"
#include "server/webhook/handler.h"

namespace ownerguard {

struct ServePlan {
  Address listen{};
  Address metricsListen{};
  ClusterAccess access{};
  std::string ownNamespace{};  // Empty where the server runs in none.
  std::vector<std::string> certificateHosts{};
  Clock::duration drain{};
  std::string certDir{};  // Where there is none, the installation's Secret holds them, or else they are made in memory.
  std::string clientCa{};
  bool selfRegister = false;
  std::optional<InstallationSync::Options> sync{};
  ReviewHandler::Observer observer{};
  // These two are for a server that registers itself.
  bool seesEveryWrite = false;
  std::function<void()> onInForce{};
};

// Serves until a signal comes. `configuration` is what `settings` led to. Throws InputError.
void runServer(ServePlan plan, SettingsFlags settings, const Configuration& configuration);

}  // namespace ownerguard
