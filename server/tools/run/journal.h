#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "policies/model/managed_fields.h"
#include "server/report/finding_record.h"
#include "server/report/report.h"

namespace ownerguard {

// What a guard has seen, or all the guards of a run together.
struct Journal {
  FindingRecord record{[](const Finding& finding) { return finding.mode >= Mode::warn; }};
  std::size_t controlPlanes = 0;
  std::size_t writes = 0;
  std::size_t injectedConflicts = 0;
  std::set<std::string> injectedKinds{};  // As the user named them.
  std::set<std::string> errors{};         // Of guards that did not start.
  bool isIncomplete = false;              // A guard ended without writing its journal.

  // By rule, mode, object and writer.
  std::vector<const FindingRecord::Entry*> sorted() const;

  // Each guard has a file, named for its process, that stays empty until it has stopped.
  static std::filesystem::path pathOf(const std::filesystem::path& directory, pid_t guard);
  static Journal loadAll(const std::filesystem::path& directory);
  std::string json() const;
};

}  // namespace ownerguard
