#pragma once

#include <string>
#include <vector>

#include "server/tools/trash/listing.h"

namespace ownerguard {

struct ClaimName {
  std::string ns;
  std::string name;

  std::string text() const { return printable(ns + '/' + name, 400); }
  auto operator<=>(const ClaimName&) const = default;
};

// The volumes that one argument of `restore` or `purge` may mean.
struct Selection {
  ClaimName claim;  // As it was asked for, or else the one that the volume names.
  std::vector<Trashed> volumes;

  // Throws InputError, with a table, unless there is exactly one.
  const Trashed& only() const;
};

// Each name is CLAIM or pv/VOLUME. With none, there is a selection for each claim that `ns` had. Throws InputError for
// a volume that is not in the trash, or that was in another namespace than one that `isNsGiven`.
std::vector<Selection> selectFromTrash(const std::vector<Trashed>& trash, const std::vector<std::string>& names,
                                       const std::string& ns, bool isNsGiven);

// A claim's name, from NAME or pvc/NAME; or a volume's, from pv/NAME. Throws InputError.
struct TrashArgument {
  std::string name;
  bool isVolume;

  static TrashArgument parse(const std::string& text);
};

}  // namespace ownerguard
