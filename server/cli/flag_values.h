#pragma once

#include <string>
#include <vector>

#include "base/time.h"
#include "server/cli/commands.h"
#include "server/registration/configurations.h"

// Values that several commands take. Each function throws InputError, naming the flag.
namespace ownerguard {

Endpoint parseEndpoint(const EndpointFlags& flags);

Clock::duration parseDuration(const std::string& flag, const std::string& text, Clock::duration shortest = {});

// Loopback, and the DNS names or IP addresses given.
std::vector<std::string> parseCertificateHosts(const std::vector<std::string>& given);

void requireName(const char* flag, const std::string& name, bool isValid);

bool namesKubeconfig(const ClusterFlags& flags);
// The pod's service account, unless a kubeconfig is named. Never ~/.kube/config unasked: registering with whichever
// cluster was used last could stop its writes.
ClusterAccess loadOwnAccess(const ClusterFlags& flags);

}  // namespace ownerguard
