#pragma once

#include <map>
#include <string>
#include <vector>

#include "policies/engine/engine.h"
#include "server/report/report.h"

namespace ownerguard {

struct FixPlan {
  Owners owners;
  std::vector<std::string> steps;
};

// A plan for one object.
struct Fix {
  Subject subject;
  Owners before;
  Owners after;
  std::vector<std::string> steps;
  Document object;                       // As it was read for the plan.
  std::optional<std::string> failure{};  // Unset until it is tried, and empty where the patch was stored.

  bool hasFailed() const { return failure && !failure->empty(); }
  std::string outcome() const { return !failure ? "planned" : failure->empty() ? "applied" : "failed: " + *failure; }
  void print(std::ostream& out) const;
  Json json() const { return subject.json({{"steps", steps}, {"ownerReferences", after}, {"outcome", outcome()}}); }
};

// A cluster with the owners that earlier plans add, so that two plans do not close a cycle between them.
class PlannedCluster : public Lookup {
 public:
  explicit PlannedCluster(Lookup& lookup) : lookup_(lookup) {}

  // Owners that a plan drops stay, as its patch may fail.
  void note(const Write& stored, const Owners& planned);

  KindAnswer kind(const KindQuery& query) override { return lookup_.kind(query); }
  std::vector<ObjectAnswer> find(const std::vector<ObjectQuery>& queries) override;
  std::vector<std::string> list(const std::vector<ListQuery>& queries, const ListVisitor& visit) override {
    return lookup_.list(queries, visit);
  }
  ObjectAnswer permissionToDelete(const Write& write) override { return lookup_.permissionToDelete(write); }

 private:
  Lookup& lookup_;
  std::map<std::string, Owners, std::less<>> addedByUid_;
};

// Plans the references that stored objects should have. No step leaves one collectable, and its last dead reference
// only goes if that is asked for: the garbage collector was meant to delete such an object.
class FixPlanner {
 public:
  FixPlanner(const Rulebook& rulebook, Lookup& lookup, bool removeLastDeadOwner)
      : rulebook_(rulebook), cluster_(lookup), removeLastDeadOwner_(removeLastDeadOwner) {}

  FixPlan plan(const Write& stored);

 private:
  FixPlan planAlone(Write stored);

  const Rulebook& rulebook_;
  PlannedCluster cluster_;
  bool removeLastDeadOwner_;
};

}  // namespace ownerguard
