#include "server/config/reloader.h"

#include <utility>

namespace ownerguard {

Reloader::State Reloader::read() const {
  try {
    return readConfiguration(flags_);
  } catch (const std::exception& error) {
    return error.what();
  }
}

Reloader::Change Reloader::poll() {
  const State previous = std::exchange(seen_, read());
  if (seen_ != previous || seen_ == handled_) {
    return {};
  }
  handled_ = seen_;
  if (const auto* const error = std::get_if<std::string>(&seen_)) {
    return {.error = *error};
  }
  try {
    return {makeRulebook(flags_, std::get<Configuration>(seen_))};
  } catch (const std::exception& error) {
    return {.error = error.what()};
  }
}

}  // namespace ownerguard
