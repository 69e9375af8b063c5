#pragma once

#include <string>
#include <vector>

#include "server/admission/registration.h"
#include "server/cli/commands.h"
#include "server/clock.h"

// Values that several commands take. Each function throws InputError, naming the flag.
namespace ownerguard {

Endpoint parseEndpoint(const EndpointFlags& flags);

Clock::duration parseDuration(const std::string& flag, const std::string& text, Clock::duration shortest = {});

// Loopback, and the DNS names or IP addresses given.
std::vector<std::string> parseCertificateHosts(const std::vector<std::string>& given);

}  // namespace ownerguard
