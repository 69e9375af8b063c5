#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "policies/model/write.h"

namespace ownerguard {

// Who overtook a stale write: the field managers that last wrote any field of the stored object, the spec included.
// Times have whole seconds, so there may be several. There are none where the object keeps no managedFields.
struct LastWriters {
  std::vector<std::string> others{};  // In quotes.
  bool includeTheWriter = false;      // Only where no other is sure to have written as late.

  std::string describe() const;
};
LastWriters lastWriters(const Write& write);

// The field manager of a status write, or "" if it cannot be told. Most clients name none, and reviews carry no
// User-Agent; but managedFields are computed before admission, so the writer is whoever owns a field that changed.
std::string_view statusWriter(const Write& write);

// Who makes a write, as far as a review tells.
struct Writer {
  std::string user{};
  std::string manager{};  // The field manager, or "".

  static Writer of(const Write& write);
  std::string describe() const;

  auto operator<=>(const Writer&) const = default;
};

// A status field that a write changes.
struct ChangedField {
  const std::string& path;
  Value before;
  Value after;
  const std::vector<std::size_t>& owners;  // Positions in managedFields, ascending.
};

// Visits each such field that any of the entries owns, once however many do. It skips what lies under a value that the
// write turns into another shape.
void forEachChangedField(Value managedFields, const Write& write,
                         const std::function<void(const ChangedField&)>& visit);

}  // namespace ownerguard
