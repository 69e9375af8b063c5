#include "server/config/reloader.h"

#include <algorithm>
#include <ctime>
#include <utility>

namespace ownerguard {

Reloader::State Reloader::read() const {
  try {
    return readConfiguration(flags_);
  } catch (const std::exception& error) {
    return error.what();
  }
}

std::string Reloader::takeFiles() try {
  if (const auto* const error = std::get_if<std::string>(&handled_)) {
    return *error;
  }
  Configuration next = std::get<Configuration>(handled_);
  next.objects = inForce_.objects;
  rulebook_ = makeRulebook(flags_, next, UnknownNames::refusedIfMistyped);
  inForce_ = std::move(next);
  return "";
} catch (const std::exception& error) {
  return error.what();
}

Reloader::Change Reloader::poll(const std::shared_ptr<const PolicyObjects>& objects) {
  const State previous = std::exchange(seen_, read());
  const bool hasNewFiles = seen_ == previous && seen_ != handled_;
  if (hasNewFiles) {
    handled_ = seen_;
  }
  const auto hasExpired = [now = std::time(nullptr)](const Exception& one) { return one.expires <= now; };
  const bool isOutdated = std::exchange(inForce_.objects, objects) != objects ||
                          std::ranges::any_of(rulebook_->settings().exceptions, hasExpired);
  if (!hasNewFiles && !isOutdated) {
    return {};
  }
  std::string error = takeFiles();
  if (!error.empty() && isOutdated) {
    rulebook_ = makeRulebook(flags_, inForce_, UnknownNames::ignored);
  }
  return {error.empty() || isOutdated ? rulebook_ : nullptr, std::move(error)};
}

}  // namespace ownerguard
