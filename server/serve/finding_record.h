#pragma once

#include <fstream>
#include <mutex>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "policies/engine.h"
#include "server/offline/report.h"

namespace ownerguard {

// What a server has found, for `--report`: the first finding of each rule and mode on each object. Thread-safe.
class FindingRecord {
 public:
  // Empties the file at once, so that a bad path stops start-up and an old report is never taken for this one.
  explicit FindingRecord(const std::string& path);

  void add(const Write& write, const Verdict& verdict);
  // Returns whether there were findings other than notices. Throws std::runtime_error.
  bool write();

 private:
  std::string path_;
  std::ofstream file_;
  std::mutex mutex_;
  std::set<std::tuple<Subject, std::string, Mode>> seen_;
  std::vector<Reported> findings_;
  std::set<Unchecked> unchecked_;
  bool hasFaults_ = false;
};

}  // namespace ownerguard
