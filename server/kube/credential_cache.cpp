#include "server/kube/credential_cache.h"

#include <utility>

namespace ownerguard {
namespace {

constexpr std::chrono::seconds kPauseAfterFailure{1};

Credentials renewedOr(Credentials old, const ClusterAccess& access, const std::stop_token& stop) try {
  return access.renew(stop);
} catch (const std::exception&) {
  old.expires = Clock::now() + kPauseAfterFailure;
  return old;
}

}  // namespace

CredentialCache::Held CredentialCache::current() {
  const Lock lock(mutex_);
  if (Clock::now() > current_->expires) {
    startRenewal();
  }
  return current_;
}

CredentialCache::Held CredentialCache::inPlaceOf(const Held& refused, Instant deadline) {
  const auto areOthers = [&]() REQUIRES(mutex_) {
    return current_->token != refused->token || current_->clientCertificate != refused->clientCertificate;
  };
  Lock lock(mutex_);
  if (!areOthers()) {
    startRenewal();
    renewed_.wait_until(lock, deadline, [this]() REQUIRES(mutex_) { return !isRenewing_; });
  }
  return areOthers() ? current_ : nullptr;
}

void CredentialCache::startRenewal() {
  if (!access_.renew || isRenewing_) {
    return;
  }
  renewal_ = std::jthread([this, old = current_](const std::stop_token& stop) {
    Held renewed = std::make_shared<const Credentials>(renewedOr(*old, access_, stop));
    const Lock lock(mutex_);
    current_ = std::move(renewed);
    isRenewing_ = false;
    renewed_.notify_all();
  });
  isRenewing_ = true;
}

}  // namespace ownerguard
