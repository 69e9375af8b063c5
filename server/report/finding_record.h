#pragma once

#include <map>
#include <set>

#include "policies/engine/verdict.h"
#include "policies/model/managed_fields.h"
#include "server/report/report.h"

namespace ownerguard {

// The findings of a test run: the first of each rule and mode for each object and writer, and how often it came.
class FindingRecord {
 public:
  static constexpr std::size_t kMaxEntries = 10'000;

  struct Entry {
    Finding finding;
    Subject subject;
    Writer writer;
    std::size_t count = 1;
  };

  explicit FindingRecord(bool (*isFault)(const Finding&)) : isFault_(isFault) {}

  void add(Entry entry);
  void add(const LookupTally& lookups);

  // In the order in which they came.
  const std::vector<Entry>& entries() const { return entries_; }
  bool isFault(const Entry& entry) const { return isFault_(entry.finding); }
  // The run passes if there are none.
  std::size_t faults() const;

  std::set<Unchecked> unchecked;

 private:
  bool (*isFault_)(const Finding&);
  std::vector<Entry> entries_;
  std::map<std::tuple<std::string, Mode, Subject, Writer>, std::size_t> positions_;
};

}  // namespace ownerguard
