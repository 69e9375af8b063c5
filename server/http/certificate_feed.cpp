#include "server/http/certificate_feed.h"

#include <utility>

namespace ownerguard {
namespace {

constexpr std::chrono::milliseconds kLongestWait{2500};

}  // namespace

CertificateFeed::CertificateFeed(Source source, std::function<bool(const certs::Bundle&)> isTrusted)
    : source_(std::move(source)), isTrusted_(std::move(isTrusted)) {}

CertificateFeed::State CertificateFeed::read() const try { return source_(); } catch (const std::exception& error) {
  return error.what();
}

CertificateFeed::Change CertificateFeed::poll(Instant now) {
  const State previous = std::exchange(seen_, read());
  Change change;
  if (seen_ != handled_ && (seen_ == previous || !served_)) {
    handled_ = seen_;
    if (const auto* const error = std::get_if<std::string>(&seen_)) {
      change.error = *error;
    } else if (const auto& material = std::get<0>(seen_)) {
      change = consider(*material, now);
    }
  }
  if (waiting_ && (isTrusted_(waiting_->bundle) || now - waiting_->since >= kLongestWait)) {
    served_ = std::move(waiting_->bundle);
    change.context = std::move(waiting_->context);
    waiting_.reset();
  }
  return change;
}

CertificateFeed::Change CertificateFeed::consider(const Material& material, Instant now) try {
  TlsContext context = makeTlsContext(material.bundle, material.clientCa);
  if (served_ && certs::expiryOf(material.bundle) < std::min(certs::now(), certs::expiryOf(*served_))) {
    return {"the certificate has expired"};
  }
  waiting_ = {material.bundle, std::move(context), now};
  return {.isWaiting = true};
} catch (const std::exception& error) {
  return {error.what()};
}

std::vector<certs::Bundle> CertificateFeed::bundles() const {
  std::vector<certs::Bundle> bundles;
  if (served_) {
    bundles.push_back(*served_);
  }
  if (waiting_) {
    bundles.push_back(waiting_->bundle);
  }
  return bundles;
}

}  // namespace ownerguard
