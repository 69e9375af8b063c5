#pragma once

#include <string>

#include "base/address.h"

namespace ownerguard {

struct Url {
  bool secure = true;
  Address address{};
  std::string path{};  // With no slash at the end.

  // http or https, with no credentials, query or fragment. Throws InputError.
  static Url parse(const std::string& text);
};

}  // namespace ownerguard
