#pragma once

#include "policies/load/policy_objects.h"
#include "server/kube/api.h"

namespace ownerguard {

// The policy objects that a cluster holds. Where their kinds are not served there are none.
struct PolicyListing {
  struct Item {
    Document page;  // Keeps `object` alive.
    Value object;
    std::string path;
  };

  std::vector<Item> items{};
  std::string failure{};  // Set where there may be others.

  // Each request may take `timeLimit`.
  static PolicyListing read(Api& api, Clock::duration timeLimit);

  // `earlier` itself where nothing that counts has changed, or where this is incomplete.
  std::shared_ptr<const PolicyObjects> load(std::shared_ptr<const PolicyObjects> earlier = {}) const;
};

// Their CustomResourceDefinitions, as YAML. The build embeds the chart's file.
std::string policyDefinitions();

}  // namespace ownerguard
