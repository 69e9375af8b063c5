#pragma once

#include <memory>
#include <string>

#include "base/lru_table.h"
#include "base/mutex.h"
#include "base/time.h"
#include "policies/model/lookup.h"

namespace ownerguard {

// Objects seen in the last few seconds, by UID. It proves presence and nothing else. Thread-safe.
class OwnerCache {
 public:
  struct Hit {
    std::shared_ptr<const StoredObject> object{};
    bool changing = false;  // Its references were just written, so only a fresh read will do.
  };

  // `path` is where the object is expected: a UID that is alive elsewhere proves nothing.
  Hit find(const std::string& uid, const std::string& path, Instant now);
  void add(const std::string& path, std::shared_ptr<const StoredObject> object, Instant now);

  // Keeps the object out for a while. Cached references would hide a cycle that is closed in quick steps.
  void markChanging(std::string_view uid, Instant now);

 private:
  struct Entry {
    std::string path{};
    Hit hit{};
    Instant expires{};
  };

  Mutex mutex_;
  LruTable<Entry> entries_ GUARDED_BY(mutex_){4096};
};

}  // namespace ownerguard
