#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <vector>

#include "base/value.h"
#include "server/registration/ca_bundle.h"

namespace ownerguard {

// Whether they are equal, but for fields that the API server has added as defaults.
bool satisfies(const nlohmann::json& stored, const nlohmann::json& wanted);

// Decides what one replica writes into one webhook configuration that an installer owns and leaves empty. It does no
// I/O. For one thread.
//
// Replicas can want different webhooks. The installer's revision annotation says whose turn it is. Within a revision,
// a replica writes when its own policies have just changed, and gives way when another's have.
class ConfigurationPatcher {
 public:
  struct Wanted {
    // Configurations as JSON, with no CA.
    std::string whole{};
    std::string probeAlone{};  // Stands in until the API server has reached us, so that no write waits in vain.
    std::string alongside{};   // What else the replica whose turn it is writes.
    std::vector<certs::Certificate> cas{};
    bool isReached = false;
    bool certificateFits = true;  // If not, calls to this replica's endpoint would fail.
    bool isComplete = true;       // If not, others may have registered policies that this replica has yet to read.
  };

  enum class State { off, unreached, guarding };

  struct Plan {
    State state = State::off;
    std::string patch{};  // A merge patch that holds the version read. Empty where nothing has to change.
    bool leads = false;   // It is this replica's turn.
  };

  ConfigurationPatcher(std::string revision, Clock::duration caOverlap)
      : revision_(std::move(revision)), caBundle_(caOverlap) {}

  Plan plan(Value stored, const Wanted& wanted, Instant now);

 private:
  bool leads(Value stored, Value record, const std::string& digest, const Wanted& wanted, Instant now);

  std::string revision_;
  CaBundle caBundle_;
  std::string digest_;                  // Of what this replica wants.
  Instant lastSeenStored_ = Instant();  // When that was last found in place, if ever.
};

}  // namespace ownerguard
