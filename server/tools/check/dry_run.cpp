#include "server/tools/check/dry_run.h"

#include <algorithm>

#include "base/json.h"
#include "server/webhook/review.h"

namespace ownerguard {
namespace {

// `finalObject` takes the object's place for validation.
DryRun admit(const Rulebook& rulebook, Write write, Value finalObject, Lookup& lookup) {
  DryRun run{write, judge(rulebook, Phase::mutating, write, lookup)};
  Verdict& verdict = run.verdict;
  // The API server refuses a stale write itself, before validation.
  if (!verdict.denied() && versionOrder(write) != VersionOrder::older) {
    Document relabelled;
    if (verdict.restoredLabel) {
      auto object = nlohmann::json::parse(finalObject.json());
      object["metadata"]["labels"][kProtectLabel] = *verdict.restoredLabel;
      relabelled = Document::parse(object.dump());
    }
    write.object = verdict.restoredLabel ? relabelled.root() : finalObject;
    write.owners = withoutIdentical(verdict.repairedOwners.value_or(write.owners));
    const Verdict validated = judge(rulebook, Phase::validating, write, lookup);
    std::ranges::copy(validated.findings, std::back_inserter(verdict.findings));
    std::ranges::copy(validated.lookups.unknown, std::back_inserter(verdict.lookups.unknown));
  }
  return run;
}

}  // namespace

DryRun dryRun(const Rulebook& rulebook, const Submission& submission, Inventory& inventory) {
  const Manifest subject = submission.object.value_or(submission.old.value_or(Manifest()));
  Write write = writeOf(subject, inventory.namespaceOf(subject), inventory);
  write.subresource = submission.subresource;
  write.user = submission.user;
  write.options = submission.options.root();
  write.history = submission.history;
  write.isPrune = submission.isPrune;

  write.operation = !submission.old ? Operation::create : submission.object ? Operation::update : Operation::remove;

  // Not in their order: finding a key among many would take too long.
  auto object = nlohmann::json::parse(subject.object.json());
  auto old = nlohmann::json::parse(submission.old.value_or(Manifest()).object.json());
  // Policies may read the namespace, which the API server fills in.
  object["metadata"]["namespace"] = write.ns.empty() ? nlohmann::json() : nlohmann::json(write.ns);
  if (submission.old) {
    write.oldObject = submission.old->object;
    nlohmann::json& metadata = old["metadata"];
    metadata["namespace"] = object["metadata"]["namespace"];
    // Applying a manifest keeps what an autoscaler or the volume controller has set in the stored object.
    if ((write.kind == kStatefulSetKind || write.kind == kVolumeKind) && write.oldObject["metadata"]["uid"].isSet() &&
        !subject.metadata()["uid"].isSet() && subject.object["spec"].isMap()) {
      nlohmann::json spec = old["spec"];
      spec.merge_patch(object["spec"]);
      object["spec"] = std::move(spec);
    }
    for (const char* const key : {"uid", "generation"}) {
      if (write.oldObject["metadata"][key].isSet()) {
        object["metadata"][key] = metadata[key];
      }
    }
    // Versions only count where both files are about them. A newer one would mean "ask again" to the engine.
    if (metadata["resourceVersion"].is_null() || versionOrder(write) == VersionOrder::newer) {
      object["metadata"]["resourceVersion"] = metadata["resourceVersion"] = "1";
    }
  }
  const Document sent = Document::parse(submission.object ? object.dump() : "null");
  const Document stored = Document::parse(old.dump());
  write.object = sent.root();
  write.oldObject = stored.root();
  write.owners = readOwners(write.object);
  write.oldOwners = readOwners(write.oldObject);

  // The subresource stores only the status, and where there is one the main resource stores all but the status.
  if (write.subresource == "status" && !write.canChangeOwners()) {
    old["status"] = object["status"];
    if (write.object["metadata"]["managedFields"].isSet()) {
      old["metadata"]["managedFields"] = object["metadata"]["managedFields"];
    }
    object = old;
  } else if (write.subresource.empty() &&
             inventory.kind({write.kind.group, write.version, write.kind.kind}).hasStatusSubresource) {
    object["status"] = old["status"];
  }
  return admit(rulebook, write, Document::parse(submission.object ? object.dump() : "null").root(), inventory);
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
