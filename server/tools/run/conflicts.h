#pragma once

#include <map>
#include <set>

#include "policies/engine/engine.h"
#include "server/kube/api.h"
#include "server/tools/run/journal.h"
#include "server/tools/run/plan.h"

namespace ownerguard {

// Follows what becomes of each conflict over a status, and injects some. For one thread at a time.
class Conflicts {
 public:
  Conflicts(Injection injection, Journal& journal) : injection_(std::move(injection)), journal_(journal) {}

  // Takes a write that status-stale has found.
  void noteStale(const Write& write, const Finding& finding);
  // Takes a status write that is about to be stored. Returns the conflict that it is to meet instead, if any.
  std::optional<Finding> admit(const Write& write);
  // Journals the conflicts that no write has followed, on objects that are still there.
  void settle(Api& api);

 private:
  struct Unanswered {
    FindingRecord::Entry entry;
    std::string path;
  };
  struct Record {
    std::set<std::uint64_t> statuses{};  // Digests of the first that it was given.
    bool hasMetInjection = false;
    std::optional<Unanswered> unanswered{};
  };

  // Null where there is no room for another.
  Record* recordOf(const Write& write);
  bool isChosenForInjection(const Write& write);

  Injection injection_;
  Journal& journal_;
  std::map<std::string, Record, std::less<>> records_;  // By UID.
};

}  // namespace ownerguard
