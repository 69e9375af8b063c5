#pragma once

#include <nlohmann/json_fwd.hpp>

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/value.h"

namespace ownerguard {

struct GroupKind {
  std::string group;
  std::string kind;

  // In a policy the kind may be `*`, and then the group too.
  bool covers(const GroupKind& other) const {
    return kind == "*" ? group == "*" || group == other.group : *this == other;
  }
  auto operator<=>(const GroupKind&) const = default;
};

inline const GroupKind kNamespaceKind{"", "Namespace"};
inline const GroupKind kClaimKind{"", "PersistentVolumeClaim"};
inline const GroupKind kPodKind{"", "Pod"};
inline const GroupKind kVolumeKind{"", "PersistentVolume"};
inline const GroupKind kSecretKind{"", "Secret"};
inline const GroupKind kStatefulSetKind{"apps", "StatefulSet"};
inline const GroupKind kDefinitionKind{"apiextensions.k8s.io", "CustomResourceDefinition"};

inline GroupKind kindDefinedBy(Value definition) {
  return {definition["spec"]["group"].string(), definition["spec"]["names"]["kind"].string()};
}

struct OwnerReference {
  std::string apiVersion{};
  std::string kind{};
  std::string name{};
  std::string uid{};
  std::optional<bool> controller{};
  std::optional<bool> blockOwnerDeletion{};

  std::string_view group() const;
  std::string_view version() const;
  GroupKind groupKind() const { return {std::string(group()), kind}; }
  bool isController() const { return controller.value_or(false); }
  // The garbage collector follows a kind in lower case like the right spelling, and so does this.
  bool is(const GroupKind& other) const;
  // The same, for a kind that may be `*`.
  bool fits(const GroupKind& pattern) const { return pattern.kind == "*" ? pattern.covers(groupKind()) : is(pattern); }
  // `Kind "name"`, for messages.
  std::string describe() const;

  auto operator<=>(const OwnerReference&) const = default;
};

using Owners = std::vector<OwnerReference>;

Owners readOwners(Value object);
void to_json(nlohmann::ordered_json& json, const OwnerReference& owner);  // NOLINT(*-naming): the library looks for it.
std::string toJson(const Owners& owners);

bool holds(const Owners& owners, std::string_view uid);

// The first controller, or null.
const OwnerReference* controllerOf(const Owners& owners);

// The references in `owners` that point at something that none in `others` points at. Flags do not count: they
// do not change what the garbage collector looks up.
Owners difference(const Owners& owners, const Owners& others);

// The API server merges identical references, but on a patch only after admission.
Owners withoutIdentical(const Owners& owners);

// Names the first few owners, for messages.
std::string describe(const Owners& owners, std::size_t shown = 2);

}  // namespace ownerguard
