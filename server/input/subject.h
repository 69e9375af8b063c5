#pragma once

#include <string>

#include "base/json.h"
#include "policies/model/evidence.h"

namespace ownerguard {

// The object that a line of output is about.
struct Subject {
  std::string apiVersion{};
  std::string kind{};
  std::string ns{};
  std::string name{};
  std::string file{};  // Empty for an object from a cluster.
  int line = 0;

  static Subject of(const Write& write, std::string file = "", int line = 0);

  static Subject of(const StoredObject& object) {
    return {object.self.apiVersion, object.self.kind, object.ns, object.self.name};
  }
  // `Kind namespace/name`
  std::string describe() const;
  // The same, after the file and line.
  std::string locate() const;
  // What names it, and then `more`.
  Json json(const Json& more) const;

  auto operator<=>(const Subject&) const = default;
};

// Something that a command could not look at, and why.
struct Unchecked {
  std::string what;
  std::string why;

  // By kind, so that any number of owners that cannot be read take one line.
  static Unchecked ownersOf(const UnknownLookup& unknown) { return {"owners of kind " + unknown.kind, unknown.why}; }

  auto operator<=>(const Unchecked&) const = default;
};

}  // namespace ownerguard
