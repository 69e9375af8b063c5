#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/field.h"
#include "base/files.h"
#include "base/yaml.h"
#include "policies/model/owner.h"

namespace ownerguard {

// One Kubernetes object, whose metadata has the types that the API server demands.
struct Manifest {
  Document document{};  // Keeps `object` alive.
  Value object{};
  std::string apiVersion{};  // The items of a typed list do not say these two themselves.
  std::string kind{};
  std::string file{};  // Empty for an object from a cluster.
  int line = 0;

  Value metadata() const { return object["metadata"]; }
  OwnerReference self() const { return {apiVersion, kind, metadata()["name"].string(), metadata()["uid"].string()}; }
  GroupKind groupKind() const { return {std::string(self().group()), kind}; }
  std::string location() const { return file + ':' + std::to_string(line); }
  bool isReview() const { return kind == "AdmissionReview"; }
};

using ManifestVisitor = std::function<void(const Manifest&)>;

// Visits the objects in a file, or in standard input for `-`: YAML or JSON, with lists unwrapped.
// Returns false if there is no YAML or JSON in it, not even an empty list. Throws InputError with file, line and cause.
bool readManifestFile(const std::string& path, const ManifestVisitor& visit);

// An object that is written inside another file.
Manifest readManifest(const Field& field);

}  // namespace ownerguard
