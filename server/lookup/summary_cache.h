#pragma once

#include <memory>

#include "base/lru_table.h"
#include "base/mutex.h"
#include "base/time.h"
#include "policies/model/lookup.h"

namespace ownerguard {

// What lies above the claims of the namespaces that saw a DELETE lately, and under "" of the cluster. Thread-safe.
class SummaryCache {
 public:
  std::shared_ptr<const AncestorSummary> find(const std::string& ns, Instant now);
  // It was made between these two times.
  void add(const std::string& ns, const AncestorSummary& summary, Instant began, Instant now);
  // For a write that gives an object a new owner.
  void noteNewOwner(const Write& write, Instant now);

 private:
  struct Entry {
    std::shared_ptr<const AncestorSummary> summary{};
    Instant expires{};
    Instant changingUntil{};  // A write that we have seen may be stored as late as this.
    bool wasCostly = false;
  };

  Mutex mutex_;
  LruTable<Entry> entries_ GUARDED_BY(mutex_){128};
};

}  // namespace ownerguard
