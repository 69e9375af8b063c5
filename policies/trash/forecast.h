#pragma once

#include <optional>

#include "policies/trash/keeping.h"

namespace ownerguard {

// The admission policy that holds a volume back from its provisioner, and its binding.
inline const std::string kGateName = "ownerguard-trash";
inline const GroupKind kGatePolicyKind{"admissionregistration.k8s.io", "ValidatingAdmissionPolicy"};
inline const GroupKind kGateBindingKind{"admissionregistration.k8s.io", "ValidatingAdmissionPolicyBinding"};
// With kKeepForAnnotation, it tells the commands the terms of the installation that the gate's binding is part of.
inline const std::string kMaxKeepForAnnotation = "ownerguard.dev/max-keep-for";

struct Gate {
  Presence presence;
  TrashTerms terms{};
};

Gate findGate(Evidence& evidence);

// The setting `trash`.
struct TrashSettings {
  std::optional<bool> enabled{};  // Unless it is false a server keeps a trash. A dry run needs true, or a gate.
  TrashTerms terms{};
};

// Tells what the trash would do with a volume. It promises nothing that it has no evidence for, and what it cannot read
// is no doubt of the rule that asks. For one thread.
class TrashForecast {
 public:
  // The gate overrules the settings only for a running server.
  TrashForecast(const TrashSettings& settings, Lookup& lookup, Origin origin, std::int64_t now)
      : settings_(settings), evidence_(lookup), isServer_(origin == Origin::review), now_(now) {}

  // In seconds, from when its claim goes. 0 where it would be erased at once.
  std::int64_t keptFor(const Deleted& deleted);

 private:
  std::optional<TrashTerms> termsInForce();

  TrashSettings settings_;
  Evidence evidence_;
  bool isServer_;
  std::int64_t now_;
};

}  // namespace ownerguard
