#pragma once

#include <map>
#include <string>
#include <vector>

#include "policies/engine.h"

namespace ownerguard {

struct FixPlan {
  Owners owners;
  std::vector<std::string> steps;
};

// Plans the references that stored objects should have. No step leaves one collectable, and its last dead reference
// only goes if that is asked for: the garbage collector was meant to delete such an object.
//
// Each plan sees the owners that earlier ones add, so that two fixes do not close a cycle between them.
class FixPlanner : private Lookup {
 public:
  FixPlanner(const Rulebook& rulebook, Lookup& lookup, bool removeLastDeadOwner)
      : rulebook_(rulebook), lookup_(lookup), removeLastDeadOwner_(removeLastDeadOwner) {}

  FixPlan plan(const Write& stored);

 private:
  FixPlan planAlone(Write stored);

  KindAnswer kind(const KindQuery& query) override { return lookup_.kind(query); }
  std::vector<ObjectAnswer> find(const std::vector<ObjectQuery>& queries) override;
  std::vector<std::string> list(const std::vector<ListQuery>& queries, const ListVisitor& visit) override {
    return lookup_.list(queries, visit);
  }
  ObjectAnswer permissionToDelete(const Write& write) override { return lookup_.permissionToDelete(write); }

  const Rulebook& rulebook_;
  Lookup& lookup_;
  bool removeLastDeadOwner_;
  std::map<std::string, Owners, std::less<>> addedByUid_;
};

}  // namespace ownerguard
