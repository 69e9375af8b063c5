#include "policies/load/policy_objects.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

PolicySet readObject(Value object) {
  const Field document = Field::of(object, locationOf(object));
  PolicySet set;
  set.read(document);
  return set;
}

bool changesDefinition(const Write& write) {
  const auto differs = [&](const Value::Member& member) {
    return member.first != "metadata" && member.first != "status" &&
           write.object[member.first] != write.oldObject[member.first];
  };
  return std::ranges::any_of(write.object.members(), differs) ||
         std::ranges::any_of(write.oldObject.members(), differs);
}

}  // namespace

bool isOwnKind(const GroupKind& kind) {
  return kind.group == kOwnGroup && std::ranges::count(kOwnKinds, kind.kind, &OwnKind::kind) > 0;
}

std::string locationOf(Value object) {
  return printable(object["kind"].string() + '/' + object["metadata"]["name"].string(), 300);
}

std::string mistakeIn(const Write& write) try {
  // One that got in anyway can still be labelled, lose its finalizers and be deleted.
  if (write.operation != Operation::remove && changesDefinition(write)) {
    const PolicySet set = readObject(write.object);
    // One that is stored already may be older than the rule.
    if (write.operation == Operation::create && !set.policies.empty() && findRule(write.name) != nullptr) {
      return fmt::format("{}: metadata.name: {} is the name of a built-in rule", locationOf(write.object),
                         inQuotes(write.name));
    }
  }
  return "";
} catch (const InputError& error) {
  return error.what();
}

Source PolicyObjects::textOf(Value object) {
  const Value metadata = object["metadata"];
  return {locationOf(object),
          fmt::format("{}/{}", metadata["uid"].text(), metadata["generation"].integer().value_or(0))};
}

PolicyObjects::PolicyObjects(std::vector<Value> objects) {
  std::ranges::transform(objects, std::back_inserter(texts_), textOf);
  // So that a new policy never displaces one of the other kind.
  std::ranges::stable_sort(objects, {}, [](Value object) { return object["metadata"]["creationTimestamp"].text(); });
  std::map<std::string, std::string> locations;
  for (const Value object : objects) {
    try {
      PolicySet one = readObject(object);
      for (Policy& policy : one.policies) {
        if (const auto [first, isNew] = locations.emplace(policy.name, policy.location); !isNew) {
          throw InputError(fmt::format("{}: metadata.name: {} has this name", policy.location, first->second));
        }
        loaded_.policies.push_back(std::move(policy));
      }
      std::ranges::move(one.exceptions, std::back_inserter(loaded_.exceptions));
    } catch (const InputError& error) {
      skipped_.push_back({object["metadata"]["name"].string(), locationOf(object), error.what()});
    }
  }
}

}  // namespace ownerguard
