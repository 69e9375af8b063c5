#include "certs/rotation.h"

#include <set>
#include <utility>

#include "certs/issue.h"

namespace ownerguard::certs {
namespace {

bool isUsable(const Bundle& bundle, Time time) { return findProblem(bundle).empty() && expiryOf(bundle) > time; }

// A host that is added does not displace the others, which an older replica may still want. A renewal drops them.
std::vector<std::string> hostsAfter(const Bundle& current, const Demand& demand) {
  std::set<std::string> hosts(demand.hosts.begin(), demand.hosts.end());
  if (!covers(current, demand.hosts)) {
    const std::vector<std::string> present = describe(current.certificate).front().hosts;
    hosts.insert(present.begin(), present.end());
  }
  return {hosts.begin(), hosts.end()};
}

}  // namespace

Keyring advance(Keyring keyring, const Demand& demand, Time time) {
  const bool hasNext = isUsable(keyring.next, time);
  if (!isUsable(keyring.current, time)) {
    // No client can connect as it is, so there is nothing to wait for.
    return {hasNext ? std::move(keyring.next) : issue(demand.hosts, time, demand.lifetime)};
  }
  if (hasNext && !demand.rotate) {
    return demand.nextIsTrusted ? Keyring{std::move(keyring.next)} : keyring;
  }
  const bool isDue = demand.rotate || expiryOf(keyring.current) - time <= demand.lifetime / 3 ||
                     !covers(keyring.current, demand.hosts);
  keyring.next = isDue ? issue(hostsAfter(keyring.current, demand), time, demand.lifetime) : Bundle();
  return keyring;
}

}  // namespace ownerguard::certs
