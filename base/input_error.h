#pragma once

#include <stdexcept>

namespace ownerguard {

// Input that cannot be used. The message is complete and written for whoever supplied the input.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace ownerguard
