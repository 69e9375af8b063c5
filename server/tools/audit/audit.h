#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "policies/engine/engine.h"
#include "policies/model/survey.h"
#include "server/input/inventory.h"
#include "server/input/live_cluster.h"
#include "server/report/report.h"
#include "server/tools/audit/fix.h"

namespace ownerguard {

// Finds stored faults, by judging each object as if one write had brought all of it.
class Audit {
 public:
  struct Options {
    std::string ns{};  // Empty for all.
    bool planFixes = false;
    bool removeLastDeadOwner = false;
    Inventory::Coverage coverage = Inventory::Coverage::seenKinds;
  };

  // `cluster` is null for a dump. Both must outlive this.
  Audit(const Rulebook& rulebook, LiveCluster* cluster, Options options);

  // Whether the kind's objects must be added whole, because they can hold a status.
  bool needsWholeObjects(const ApiResource& resource) const;
  // Judges the status at once, and keeps only what judging the owners needs.
  void add(const Manifest& manifest);
  // `unlisted` are the kinds that a sweep could not read.
  void judgeOwners(const std::set<GroupKind>& unlisted);

  // Patches the object and judges it again. It sets the outcome.
  void apply(Fix& fix);

  std::vector<Reported> findings;
  std::vector<Fix> fixes;
  std::set<Unchecked> unchecked;
  std::size_t judged = 0;
  std::size_t exempt = 0;
  Survey survey;

 private:
  struct Pending {
    const Inventory::Entry* entry;
    std::size_t file;
    int line;
    bool concernsPolicy;
  };

  struct Examined {
    Subject subject;
    Verdict verdict{};
    Document object{};  // This and the write are kept only with a finding.
    Write write{};
    std::string whyUnread{};
  };

  Write storedWrite(const Subject& subject, const Document& object);
  std::vector<Examined> examineAll(std::span<const Pending> batch);
  // It changes nothing, so several may run at once.
  Examined examine(const Pending& pending);
  void conclude(Examined examined);
  void record(const Subject& subject, Verdict verdict);

  const Rulebook& rulebook_;
  LiveCluster* cluster_;
  Options options_;
  Inventory inventory_;
  FixPlanner planner_;
  std::vector<std::string> files_;
  std::vector<Pending> pending_;
  bool hasOwnerlessClaim_ = false;
  std::vector<std::pair<Manifest, Write>> awaitingNamespaces_;  // A dump may hold those last.
};

}  // namespace ownerguard
