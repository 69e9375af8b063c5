#include "server/report/finding_record.h"

#include <algorithm>

namespace ownerguard {

void FindingRecord::add(Entry entry) {
  std::tuple key{entry.finding.rule, entry.finding.mode, entry.subject, entry.writer};
  if (const auto found = positions_.find(key); found != positions_.end()) {
    entries_[found->second].count += entry.count;
    return;
  }
  // What passes must not crowd out what fails the run.
  if (entries_.size() < (isFault(entry) ? kMaxEntries : kMaxEntries / 2)) {
    positions_.emplace(std::move(key), entries_.size());
    entries_.push_back(std::move(entry));
  } else {
    unchecked.insert({"further findings", "the report is full"});
  }
}

void FindingRecord::add(const LookupTally& lookups) {
  for (const UnknownLookup& unknown : lookups.unknown) {
    if (unchecked.size() < kMaxEntries) {
      unchecked.insert(Unchecked::ownersOf(unknown));
    }
  }
}

std::size_t FindingRecord::faults() const {
  return std::ranges::count_if(entries_, std::bind_front(&FindingRecord::isFault, this));
}

}  // namespace ownerguard
