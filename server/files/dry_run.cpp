#include "server/files/dry_run.h"

#include <algorithm>

#include "policies/model/text.h"
#include "server/admission/review.h"

namespace ownerguard {
namespace {

// A copy of the map with one member set to `json`.
std::string with(Value map, std::string_view key, const std::string& json) {
  std::vector<std::string> members{jsonString(key) + ':' + json};
  for (const auto& [name, value] : map.members()) {
    if (name != key) {
      members.push_back(jsonString(name) + ':' + value.json());
    }
  }
  return '{' + join(members, ",") + '}';
}

Document withMetadata(Value object, std::string_view key, const std::string& json) {
  return Document::parse(with(object, "metadata", with(object["metadata"], key, json)));
}

// `finalObject` takes the object's place for validation.
DryRun admit(const Rulebook& rulebook, Write write, Value finalObject, Lookup& lookup) {
  DryRun run{write, judge(rulebook, Phase::mutating, write, lookup)};
  Verdict& verdict = run.verdict;
  // The API server refuses a stale write itself, before validation.
  if (!verdict.denied() && versionOrder(write) != VersionOrder::older) {
    write.object = finalObject;
    write.owners = withoutIdentical(verdict.repairedOwners.value_or(write.owners));
    const Verdict validated = judge(rulebook, Phase::validating, write, lookup);
    std::ranges::copy(validated.findings, std::back_inserter(verdict.findings));
    std::ranges::copy(validated.lookups.unknown, std::back_inserter(verdict.lookups.unknown));
  }
  return run;
}

}  // namespace

Write writeOf(const Manifest& manifest, std::string ns, Lookup& kinds) {
  const OwnerReference self = manifest.self();
  return {.kind = manifest.groupKind(),
          .version = std::string(self.version()),
          .resource = kinds.kind({std::string(self.group()), "", self.kind}).plural,
          .ns = std::move(ns),
          .name = self.name,
          .object = manifest.object,
          .owners = readOwners(manifest.object),
          .origin = Origin::file};
}

DryRun dryRun(const Rulebook& rulebook, const Submission& submission, Inventory& inventory) {
  const Manifest subject = submission.object.value_or(submission.old.value_or(Manifest()));
  Write write = writeOf(subject, inventory.namespaceOf(subject), inventory);
  write.subresource = submission.subresource;
  write.user = submission.user;
  write.options = submission.options.root();

  // Policies may read the namespace, which the API server fills in.
  Document object = withMetadata(subject.object, "namespace", write.ns.empty() ? "null" : jsonString(write.ns));
  Document old;
  if (submission.old) {
    write.operation = submission.object ? Operation::update : Operation::remove;
    old = withMetadata(submission.old->object, "namespace", object.root()["metadata"]["namespace"].json());
    for (const char* const key : {"uid", "generation"}) {
      if (const Value kept = old.root()["metadata"][key]; kept.isSet()) {
        object = withMetadata(object.root(), key, kept.json());
      }
    }
    write.object = object.root();
    write.oldObject = old.root();
    // Versions only count where both files are about them. A newer one would mean "ask again" to the engine.
    if (!write.oldObject["metadata"]["resourceVersion"].isSet() || versionOrder(write) == VersionOrder::newer) {
      object = withMetadata(object.root(), "resourceVersion", "\"1\"");
      old = withMetadata(old.root(), "resourceVersion", "\"1\"");
    }
  }
  write.object = submission.object ? object.root() : Value();
  write.oldObject = old.root();
  write.owners = readOwners(write.object);
  write.oldOwners = readOwners(write.oldObject);

  // The subresource stores only the status, and where there is one the main resource stores all but the status.
  Document finalObject = object;
  if (write.subresource == "status" && !write.canChangeOwners()) {
    finalObject = Document::parse(with(write.oldObject, "status", write.object["status"].json()));
  } else if (write.subresource.empty() &&
             inventory.kind({write.kind.group, write.version, write.kind.kind}).hasStatusSubresource) {
    finalObject = Document::parse(with(write.object, "status", write.oldObject["status"].json()));
  }
  return admit(rulebook, write, submission.object ? finalObject.root() : Value(), inventory);
}

DryRun replay(const Rulebook& rulebook, const Manifest& review, Lookup& lookup) {
  try {
    const Review parsed = readReview(review.object.json());
    return parsed.write ? admit(rulebook, *parsed.write, parsed.write->object, lookup) : DryRun();
  } catch (const InputError& error) {
    throw InputError(review.location() + ": " + error.what());
  }
}

}  // namespace ownerguard
