#include "policies/model/owner.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/json.h"
#include "base/text.h"

namespace ownerguard {

std::string_view OwnerReference::group() const {
  const std::size_t slash = apiVersion.find('/');
  return std::string_view(apiVersion).substr(0, slash == std::string::npos ? 0 : slash);
}

std::string_view OwnerReference::version() const {
  const std::size_t slash = apiVersion.find('/');
  return std::string_view(apiVersion).substr(slash == std::string::npos ? 0 : slash + 1);
}

bool OwnerReference::is(const GroupKind& other) const {
  return group() == other.group && (kind == other.kind || kind == lowerCase(other.kind));
}

std::string OwnerReference::describe() const { return printable(kind) + ' ' + inQuotes(name); }

Owners readOwners(Value object) {
  Owners owners;
  for (const Value item : object["metadata"]["ownerReferences"].items()) {
    owners.push_back({item["apiVersion"].string(), item["kind"].string(), item["name"].string(), item["uid"].string(),
                      item["controller"].boolean(), item["blockOwnerDeletion"].boolean()});
  }
  return owners;
}

void to_json(nlohmann::ordered_json& json, const OwnerReference& owner) {
  json = {{"apiVersion", owner.apiVersion}, {"kind", owner.kind}, {"name", owner.name}, {"uid", owner.uid}};
  for (const auto& [key, flag] :
       {std::pair{"controller", owner.controller}, {"blockOwnerDeletion", owner.blockOwnerDeletion}}) {
    if (flag) {
      json[key] = *flag;
    }
  }
}

std::string toJson(const Owners& owners) { return textOf(owners); }

bool holds(const Owners& owners, std::string_view uid) {
  return std::ranges::count(owners, uid, &OwnerReference::uid) > 0;
}

const OwnerReference* controllerOf(const Owners& owners) {
  const auto found = std::ranges::find_if(owners, &OwnerReference::isController);
  return found == owners.end() ? nullptr : &*found;
}

Owners difference(const Owners& owners, const Owners& others) {
  using Target = std::array<std::string_view, 4>;
  const auto target = [](const OwnerReference& owner) {
    return Target{owner.uid, owner.name, owner.kind, owner.apiVersion};
  };
  std::set<Target> known;
  for (const OwnerReference& other : others) {
    known.insert(target(other));
  }
  Owners result;
  std::ranges::copy_if(owners, std::back_inserter(result),
                       [&](const OwnerReference& owner) { return !known.contains(target(owner)); });
  return result;
}

Owners withoutIdentical(const Owners& owners) {
  std::set<OwnerReference> seen;
  Owners result;
  std::ranges::copy_if(owners, std::back_inserter(result),
                       [&](const OwnerReference& owner) { return seen.insert(owner).second; });
  return result;
}

std::string describe(const Owners& owners, std::size_t shown) {
  std::vector<std::string> names;
  for (const OwnerReference& owner : owners) {
    names.push_back(owner.describe());
  }
  return firstFew(names, shown);
}

}  // namespace ownerguard
