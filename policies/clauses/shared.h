// What the files of several clauses use. Only they include it.

#pragma once

#include "base/text.h"
#include "policies/clauses/clause.h"

namespace ownerguard {

template <typename Type>
std::shared_ptr<const Clause> readClause(const ClauseSource& source) {
  return std::make_shared<const Type>(source);
}

// The references that the rule's clause needs, less those that it needed in the stored object.
Owners introducedOwners(const PolicyRule& rule, const ClauseInput& input);
// Whether no rule that matches the object forbids the reference.
bool isPermitted(const OwnerReference& owner, const ClauseInput& input);

// A clause that lists the kinds of all the owners, or of the controller alone.
class OnlyKinds : public Clause {
 public:
  OnlyKinds(const ClauseSource& source, bool isAboutController);

  bool forbids(const OwnerReference& owner) const override { return need_.withOwner.front().fits(owner); }
  std::optional<Breach> judge(const PolicyRule& rule, const ClauseInput& input) const override;
};

// A named owner that could be added, or why it cannot.
struct Candidate {
  std::optional<OwnerReference> owner{};
  Repair obstacle{};
};
Candidate findCandidate(const NamedObject& named, const ClauseInput& input, bool asController = true);

inline constexpr const char* kDeletedWithIt = "Kubernetes would delete it with that owner";

inline Breach storedAnyway(std::string problem) {
  return {std::move(problem), "Kubernetes stores it as it is", "Correct the controller that writes this status"};
}
Path readStatusPath(const Field& field);
// What a path with no wildcard leads to. Nothing where the status is no map, or has another shape than the path.
std::optional<Value> statusValueAt(const Path& path, Value object);

// A map from the names of built-in rules, of the policy's own sort, to modes.
class ModeChanges : public Clause {
 public:
  ModeChanges(const ClauseSource& source, bool isRaise);

  const ModeChange* changeTo(const Rule& rule) const override;

 private:
  std::vector<ModeChange> changes_;
};

}  // namespace ownerguard
