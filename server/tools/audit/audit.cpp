#include "server/tools/audit/audit.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "base/text.h"
#include "policies/model/volumes.h"
#include "server/input/writes.h"

namespace ownerguard {
namespace {

bool isAboutStatus(const Rulebook& rulebook, const std::string& name) {
  const auto policy = std::ranges::find(rulebook.policies(), name, &Policy::name);
  return policy != rulebook.policies().end() ? policy->isAboutStatus : findRule(name)->isAboutStatus();
}

}  // namespace

Audit::Audit(const Rulebook& rulebook, LiveCluster* cluster, Options options)
    : rulebook_(rulebook),
      cluster_(cluster),
      options_(std::move(options)),
      inventory_(options_.coverage, cluster),
      planner_(rulebook, cluster != nullptr ? static_cast<Lookup&>(*cluster) : inventory_,
               options_.removeLastDeadOwner) {}

Write Audit::storedWrite(const Subject& subject, const Document& object) {
  return storedWriteOf({object, object.root(), subject.apiVersion, subject.kind}, subject.ns, inventory_, survey);
}

bool Audit::needsWholeObjects(const ApiResource& resource) const {
  const Write write{.kind = Manifest{.apiVersion = resource.apiVersion, .kind = resource.kind}.groupKind(),
                    .resource = resource.answer.plural};
  const auto readsStatus = [](const BoundRule& bound) {
    return bound.rule->clause->need().on == Need::Write::statusChanges;
  };
  if (rulebook_.isOn(kVolumeUnused) && (write.isVolumeClaim() || Survey::readsSpecOf(write.kind))) {
    return true;
  }
  return (resource.answer.hasStatusSubresource || write.mayWriteStatus()) &&
         rulebook_.settings().scope.contains(write) &&
         (rulebook_.isOn(kStatusConditionDuplicate) || rulebook_.isOn(kStatusGenerationUnobserved) ||
          std::ranges::any_of(rulebook_.rulesFor(write.kind).all(), readsStatus));
}

void Audit::add(const Manifest& manifest) {
  Inventory::Entry* const entry = inventory_.add(manifest, manifest.groupKind() == kNamespaceKind);
  if (entry == nullptr || (!options_.ns.empty() && entry->object.ns != options_.ns)) {
    return;
  }
  Write write = storedWriteOf(manifest, entry->object.ns, inventory_, survey);
  survey.note(write.kind, write.ns, write.object);
  if (!rulebook_.settings().scope.contains(write)) {
    ++exempt;
    return;
  }
  ++judged;
  const bool concernsPolicy = std::ranges::any_of(rulebook_.rulesFor(write.kind).all(), [&](const BoundRule& bound) {
    const Need& need = bound.rule->clause->need();
    const auto changesMode = [&](const Rule* rule) { return bound.rule->clause->changeTo(*rule) != nullptr; };
    const Match& match = bound.rule->match;
    // A sweep may have brought no more than the metadata.
    return !bound.policy->isAboutStatus && match.selector.selects(write.object) &&
           (need.isMetBy(write.owners) || (options_.planFixes && need.isMetBy({})) ||
            (!write.owners.empty() && std::ranges::any_of(builtInRules(), changesMode))) &&
           (match.mayMatch(write, write.object) || (cluster_ != nullptr && !match.readsOnlyMetadata()));
  });
  const bool mayBeUnused =
      write.isVolumeClaim() && write.owners.empty() && isBound(write.object) && rulebook_.isOn(kVolumeUnused);
  hasOwnerlessClaim_ = hasOwnerlessClaim_ || mayBeUnused;
  const bool concernsException =
      !write.owners.empty() && std::ranges::any_of(rulebook_.settings().exceptions, [&](const Exception& one) {
        return one.readsObjectsOf(write.kind);
      });
  if (((concernsPolicy || concernsException) && cluster_ == nullptr) || mayBeUnused) {
    entry->json = manifest.object.json();
  }
  if (files_.empty() || files_.back() != manifest.file) {
    files_.push_back(manifest.file);
  }
  if (concernsPolicy || mayBeUnused || !write.owners.empty()) {
    pending_.push_back({entry, files_.size() - 1, manifest.line, concernsPolicy});
  }
  const auto readsNamespace = [](const BoundRule& bound) {
    return bound.policy->isAboutStatus && !bound.rule->match.namespaceSelector.requirements.empty();
  };
  write.subresource = "status";
  const bool awaitsNamespace = std::ranges::any_of(rulebook_.rulesFor(write.kind).all(), readsNamespace);
  // An exception or `enforce` may select the Namespace too, which matters only for a finding.
  Verdict verdict = awaitsNamespace ? Verdict() : judge(rulebook_, Phase::validating, write, inventory_);
  if (awaitsNamespace || (!verdict.findings.empty() && rulebook_.settings().selectsNamespaces())) {
    awaitingNamespaces_.emplace_back(manifest, std::move(write));
  } else {
    record(Subject::of(write, manifest.file, manifest.line), std::move(verdict));
  }
}

void Audit::judgeOwners(const std::set<GroupKind>& unlisted) {
  const auto isPod = [](const Inventory::Entry& entry) { return entry.object.self.is(kPodKind); };
  survey.knowsEveryPod = cluster_ != nullptr ? !unlisted.contains(kPodKind) && !unlisted.contains(kStatefulSetKind)
                                             : options_.coverage == Inventory::Coverage::complete ||
                                                   std::ranges::any_of(inventory_.entries(), isPod);
  if (hasOwnerlessClaim_ && !survey.knowsEveryPod) {
    unchecked.insert({"whether claims with no owner are in use",
                      cluster_ != nullptr ? "Pods or StatefulSets could not be listed" : "no Pod was given"});
  }
  for (const auto& [manifest, write] : std::exchange(awaitingNamespaces_, {})) {
    record(Subject::of(write, manifest.file, manifest.line), judge(rulebook_, Phase::validating, write, inventory_));
  }
  constexpr std::size_t kBatch = 1024;
  for (std::span<const Pending> rest = pending_; !rest.empty();) {
    const std::span<const Pending> batch = rest.first(std::min(kBatch, rest.size()));
    for (Examined& examined : examineAll(batch)) {
      conclude(std::move(examined));
    }
    rest = rest.subspan(batch.size());
  }
}

std::vector<Audit::Examined> Audit::examineAll(std::span<const Pending> batch) {
  // They mostly wait for the API server. Those that want the same resource share a list.
  constexpr std::size_t kSideBySide = 64;
  std::vector<Examined> results(batch.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < batch.size(); index = next++) {
      results[index] = examine(batch[index]);
    }
  };
  std::vector<std::future<void>> others(cluster_ == nullptr ? 0 : std::min(kSideBySide, batch.size()) - 1);
  std::ranges::generate(others, [&] { return std::async(std::launch::async, work); });
  work();
  std::ranges::for_each(others, &std::future<void>::get);
  return results;
}

Audit::Examined Audit::examine(const Pending& pending) {
  const Inventory::Entry& entry = *pending.entry;
  const OwnerReference& self = entry.object.self;
  const Subject subject{self.apiVersion, self.kind, entry.object.ns, self.name, files_[pending.file], pending.line};
  const auto stub = [&] {
    return fmt::format(R"({{"metadata":{{"name":{},"uid":{}{}}}}})", jsonString(self.name), jsonString(self.uid),
                       entry.object.terminating ? R"(,"deletionTimestamp":"")" : "");
  };
  Document object = Document::parse(entry.json.empty() ? stub() : entry.json);
  Write write = storedWrite(subject, object);
  write.owners = entry.object.owners;
  write.holdsOnlyOwners = entry.json.empty();
  Verdict verdict = judge(rulebook_, Phase::validating, write, inventory_);
  // The sweep took time, so what it suggests is confirmed on fresh reads of the object and its owners.
  if (cluster_ != nullptr && (pending.concernsPolicy || !verdict.findings.empty())) {
    const ObjectAnswer current =
        cluster_->find({{.kind = kindOf(self), .ns = entry.object.ns, .name = self.name, .whole = true}}).front();
    if (!current.object) {
      return {.subject = subject, .whyUnread = current.presence == Presence::unknown ? current.why : ""};
    }
    object = current.object->content;
    write = storedWrite(subject, object);
    verdict = judge(rulebook_, Phase::validating, write, *cluster_);
  }
  return verdict.findings.empty() ? Examined{subject, std::move(verdict)}
                                  : Examined{subject, std::move(verdict), std::move(object), std::move(write)};
}

void Audit::conclude(Examined examined) {
  auto& [subject, verdict, object, write, whyUnread] = examined;
  if (!whyUnread.empty()) {
    unchecked.insert({subject.describe(), whyUnread});
  }
  if (options_.planFixes && !verdict.findings.empty()) {
    if (FixPlan plan = planner_.plan(write); plan.owners != write.owners) {
      fixes.push_back({subject, write.owners, std::move(plan.owners), std::move(plan.steps),
                       cluster_ != nullptr ? object : Document()});
    }
  }
  record(subject, std::move(verdict));
}

void Audit::record(const Subject& subject, Verdict verdict) {
  for (Finding& finding : verdict.findings) {
    findings.push_back({std::move(finding), subject});
  }
  for (const UnknownLookup& unknown : verdict.lookups.unknown) {
    unchecked.insert(Unchecked::ownersOf(unknown));
  }
}

void Audit::apply(Fix& fix) {
  const ApiResponse response = cluster_->setOwners(fix.subject, fix.object.root(), fix.after);
  fix.failure = response.failure;
  if (!response.ok()) {
    return;
  }
  const Verdict after = judge(rulebook_, Phase::validating, storedWrite(fix.subject, response.body), *cluster_);
  for (Reported& reported : findings) {
    if (reported.subject == fix.subject && !isAboutStatus(rulebook_, reported.finding.rule)) {
      reported.finding.repaired = std::ranges::count(after.findings, reported.finding.rule, &Finding::rule) == 0;
    }
  }
}

}  // namespace ownerguard
