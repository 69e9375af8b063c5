#include "server/lookup/owner_cache.h"

namespace ownerguard {
namespace {

constexpr std::chrono::seconds kOwnerLifetime{3};
// Keeps every entry small.
constexpr std::size_t kMaxOwners = 8;

}  // namespace

OwnerCache::Hit OwnerCache::find(const std::string& uid, const std::string& path, Instant now) {
  const Lock lock(mutex_);
  const Entry* const entry = entries_.find(uid);
  return entry != nullptr && now < entry->expires && (entry->hit.changing || entry->path == path) ? entry->hit : Hit();
}

void OwnerCache::add(const std::string& path, std::shared_ptr<const StoredObject> object, Instant now) {
  if (object->owners.size() > kMaxOwners) {
    return;
  }
  const Lock lock(mutex_);
  Entry& entry = entries_[object->self.uid];
  if (!entry.hit.changing || now >= entry.expires) {
    entry = {path, {std::move(object)}, now + kOwnerLifetime};
  }
}

void OwnerCache::markChanging(std::string_view uid, Instant now) {
  const Lock lock(mutex_);
  entries_[uid] = {.hit = {.changing = true}, .expires = now + kOwnerLifetime};
}

}  // namespace ownerguard
