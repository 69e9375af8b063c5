#pragma once

#include <array>

#include "policies/load/policy_source.h"
#include "policies/model/write.h"

// Policies and exceptions as custom resources.
namespace ownerguard {

inline constexpr const char* kOwnGroup = "ownerguard.dev";
// Names the refusal of one that would not load. It is no rule, and has no mode.
inline constexpr const char* kPolicyInvalid = "policy-invalid";

struct OwnKind {
  const char* kind;
  const char* plural;
};
inline constexpr std::array kOwnKinds{OwnKind{"OwnerPolicy", "ownerpolicies"},
                                      OwnKind{"StatusPolicy", "statuspolicies"}, OwnKind{"Exception", "exceptions"}};

bool isOwnKind(const GroupKind& kind);

// `Kind/name`, which stands in messages where a file's name and line would.
std::string locationOf(Value object);

// Why the object that a write brings would not load, or "".
std::string mistakeIn(const Write& write);

// A cluster's, as they were at one moment. One that does not load is skipped alone.
class PolicyObjects : public PolicySource {
 public:
  struct Skipped {
    std::string name;
    std::string location;
    std::string why;
  };

  explicit PolicyObjects(std::vector<Value> objects);

  // What textOf gives for each, in the order in which they came.
  const std::vector<Source>& texts() const override { return texts_; }
  PolicySet load() const override { return loaded_; }
  const std::vector<Skipped>& skipped() const { return skipped_; }

  // Its location, and what changes whenever it is made again or more than its metadata and status is changed.
  static Source textOf(Value object);

 private:
  std::vector<Source> texts_;
  PolicySet loaded_;
  std::vector<Skipped> skipped_;
};

}  // namespace ownerguard
