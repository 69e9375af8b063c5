#include "server/serve/finding_record.h"

#include <system_error>

namespace ownerguard {
namespace {

constexpr std::size_t kMaxEntries = 10'000;

}  // namespace

FindingRecord::FindingRecord(const std::string& path) : path_(path), file_(path) {
  if (!file_) {
    throw std::system_error(errno, std::generic_category(), "--report: " + path);
  }
}

void FindingRecord::add(const Write& write, const Verdict& verdict) {
  const std::lock_guard lock(mutex_);
  for (const Finding& finding : verdict.findings) {
    hasFaults_ = hasFaults_ || !finding.isNotice;
    if (findings_.size() == kMaxEntries) {
      unchecked_.insert({"further findings", "the report is full; the log has them all"});
    } else if (seen_.emplace(Subject::of(write), finding.rule, finding.mode).second) {
      findings_.push_back({finding, Subject::of(write)});
    }
  }
  for (const UnknownLookup& unknown : verdict.lookups.unknown) {
    if (unchecked_.size() < kMaxEntries) {
      unchecked_.insert(Unchecked::ownersOf(unknown));
    }
  }
}

bool FindingRecord::write() {
  const std::lock_guard lock(mutex_);
  JsonReport report(file_);
  report.findings(findings_);
  report.finish({unchecked_.begin(), unchecked_.end()});
  if (!file_.flush()) {
    throw std::system_error(errno, std::generic_category(), "--report: " + path_);
  }
  return hasFaults_;
}

}  // namespace ownerguard
