#pragma once

#include <string>
#include <vector>

#include "server/kube/discovery.h"
#include "server/lookup/known_kinds.h"

namespace ownerguard {

// An object as kubectl takes it: KIND/NAME. Every function throws InputError.
struct ObjectName {
  std::string kind;
  std::string name;

  static ObjectName parse(const std::string& text);
  KnownKind chooseKind(const std::vector<KnownKind>& kinds) const;
  KnownKind chooseKind(const std::vector<ApiResource>& resources) const;
  [[noreturn]] void failAsMissing(const KnownKind& known, const std::string& ns) const;
};

}  // namespace ownerguard
