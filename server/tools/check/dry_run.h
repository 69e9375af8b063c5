#pragma once

#include <optional>

#include "policies/engine/engine.h"
#include "server/input/inventory.h"
#include "server/input/writes.h"

namespace ownerguard {

// A write that is described by files. With no `object` it is a DELETE, and with no `old` a CREATE.
struct Submission {
  std::optional<Manifest> object{};
  std::optional<Manifest> old{};
  std::string subresource{};
  User user{};
  Document options{};
  StatusHistory* history = nullptr;
  bool isPrune = false;
};

// What both webhooks made of a write.
struct DryRun {
  Write write{};      // With the references as sent. Do not use its Values.
  Verdict verdict{};  // Both phases together.
};

// Repairs first and then validates, doing between the two what the API server would.
DryRun dryRun(const Rulebook& rulebook, const Submission& submission, Inventory& inventory);

// The same for a recorded AdmissionReview, which is taken as it is. Throws InputError.
DryRun replay(const Rulebook& rulebook, const Manifest& review, Lookup& lookup);

}  // namespace ownerguard
