// Says what a write is about to destroy: the data of claims that go with the object, are scaled away or lose their
// volume; a CRD's instances; or a claim that is in use. Every reference may be valid, so Kubernetes says nothing.

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "base/time.h"
#include "policies/model/volumes.h"
#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

constexpr std::size_t kMostInstancesCounted = 1000;
constexpr std::size_t kMostNamesInCommand = 5;

struct Part {
  std::string text;  // Empty where there is nothing to tell.
  bool isSure = true;
  bool isByOperator = false;
};

// The claims that go with their data, and those whose disks the trash keeps.
struct Claims {
  TakenList lost{};
  TakenList kept{};
  std::int64_t keptFor = std::numeric_limits<std::int64_t>::max();  // The shortest.
  bool isSure = false;

  // `volume` is null where it could not be read.
  void add(const Taken& claim, const Taken* volume, const Write& write, TrashForecast& trash) {
    // A volume that is pointed elsewhere is released with no DELETE. Without a UID, it is offered to others instead.
    const bool isMoved = write.kind == kVolumeKind && write.operation != Operation::remove;
    const std::int64_t seconds =
        volume == nullptr || (isMoved && write.object["spec"]["claimRef"]["uid"].text().empty())
            ? 0
            : trash.keptFor({isMoved ? write.object : volume->content, isMoved ? Value() : claim.content});
    (seconds > 0 ? kept : lost).push_back(&claim);
    keptFor = seconds > 0 ? std::min(keptFor, seconds) : keptFor;
  }

  std::string until(const Write& write) const { return formatTimestamp(write.time + keptFor); }
};

Claims findClaims(const RuleInput& input, TrashForecast& trash) {
  DeletionSearch& search = *input.search;
  TakenList taken = search.claims(input.mayDeny ? DeletionSearch::Summary::none : DeletionSearch::Summary::any);
  std::erase_if(taken, [&](const Taken* claim) {
    return (claim == &search.target() && !input.write.isPrune) || input.isExempt(claim->object) ||
           (isScratchClaim(claim->object) && !claim->goesBy(Deletion::Via::binding));
  });
  const std::vector<DeletionSearch::Volume> volumes = search.volumesOf(taken);
  Claims claims;
  for (std::size_t index = 0; index < taken.size(); ++index) {
    const Taken& claim = *taken[index];
    const auto& [presence, isAnothers, volume] = volumes[index];
    // A volume that cannot be found is not known to be retained.
    const bool hasNoData = presence == Presence::present
                               ? volume == nullptr
                               : presence == Presence::absent && claim.content["status"]["phase"].text() != "Bound";
    if (!hasNoData && search.surelyTakes(claim)) {
      claims.add(claim, volume, input.write, trash);
      claims.isSure = claims.isSure || presence != Presence::unknown;
    }
  }
  return claims;
}

Part describeClaims(const TakenList& claims, bool isSure, const std::string& fate, const DeletionSearch& search) {
  std::vector<std::string> names;
  double bytes = 0;
  bool isByOperator = false;
  for (const Taken* const claim : claims) {
    isByOperator = isByOperator || claim->goesBy(Deletion::Via::itsOperator);
    bytes += sizeOf(claim->content);
    if (names.size() < 3 && search.mayName(claim->object.ns)) {
      names.push_back(inQuotes(claim->object.self.name));
    }
  }
  return {claims.empty()
              ? ""
              : fmt::format("{} ({}{}{}), {}", counted(claims.size(), "bound claim"), describeSize(bytes),
                            names.empty() ? "" : ": ", names.empty() ? "" : firstOf(names, claims.size()), fate),
          isSure, isByOperator};
}

std::string howToUndo(const TakenList& kept, const DeletionSearch& search) {
  if (const OwnerReference& target = search.target().object.self; target.is(kVolumeKind) && isObjectName(target.name)) {
    return "To undo that: ownerguard trash restore pv/" + target.name;
  }
  const std::string& ns = kept.front()->object.ns;
  std::vector<std::string> names;
  for (const Taken* const claim : kept) {
    // Only a file can hold a name that a shell would read as more.
    if (claim->object.ns != ns || !search.mayName(ns) || !isDnsLabel(ns) || !isObjectName(claim->object.self.name)) {
      return "To undo that, see `ownerguard trash`";
    }
    names.push_back(claim->object.self.name);
  }
  const bool isAll = names.size() > kMostNamesInCommand;
  return fmt::format("To undo that: ownerguard trash restore {} -n {}", isAll ? "--all" : join(names, " "), ns);
}

Part lostInstances(const RuleInput& input) {
  std::vector<std::string> parts;
  for (const Taken* const definition : input.search->definitions()) {
    const GroupKind kind = kindDefinedBy(definition->content);
    std::vector<std::string> names;
    std::size_t count = 0;
    input.evidence.list({{{kind.group, "", kind.kind}}}, [&](std::size_t, const StoredObject& instance, Value) {
      if (names.size() < 3 && !instance.terminating && input.search->mayName(instance.ns)) {
        names.push_back(inQuotes(instance.self.name));
      }
      count += instance.terminating ? 0 : 1;
      return count < kMostInstancesCounted;
    });
    if (count > 0 && definition->isSure()) {
      parts.push_back(fmt::format("{}{} of {}{}", count == kMostInstancesCounted ? "at least " : "",
                                  counted(count, "instance"), printable(kind.kind),
                                  names.empty() ? "" : " (" + firstOf(names, count) + ')'));
    }
  }
  return {firstFew(parts)};
}

std::vector<std::string> podsThatMountIt(const RuleInput& input) {
  const Write& write = input.write;
  std::vector<std::string> pods;
  const Taken& claim = input.search->target();
  if (!isScratchClaim(claim.object) && !awaitsVolume(write.oldObject)) {
    const ListQuery query{
        {"", "", kPodKind.kind}, write.ns, {}, input.mayDeny ? Freshness::fresh : Freshness::cached, true};
    input.evidence.list({query}, [&](std::size_t, const StoredObject& pod, Value content) {
      if (std::ranges::count(usedBy(content), std::pair{kClaimKind.kind, write.name}) > 0) {
        pods.push_back(inQuotes(pod.self.name));
      }
      return true;
    });
  }
  return pods;
}

// Whoever names a claim in a DELETE knows that it goes. They may not know that it is in use, or that it can come back.
std::optional<Fault> checkOwnClaim(const RuleInput& input, TrashForecast& trash, Claims& own) {
  const Write& write = input.write;
  const Taken& claim = input.search->target();
  std::vector<std::string> pods = podsThatMountIt(input);
  // Its operator is clearing up after a delete that was judged when it was made.
  const auto isGoing = [&](const Tie& tie) {
    const ObjectAnswer owner = findOwner(tie, write.ns, input.evidence);
    return owner.presence == Presence::absent || (owner.object && owner.object->terminating);
  };
  const bool mayBeKept = input.trash.enabled != false && !write.isPrune;
  if (pods.empty() ? !mayBeKept
                   : std::ranges::any_of(input.ties.of(claim.object, write.oldObject, input.evidence), isGoing)) {
    return {};
  }
  // No denial hangs on it unless the claim is mounted.
  const auto read = input.evidence.ask([&] { return input.search->volumesOf({&claim}).front(); });
  const DeletionSearch::Volume& volume = pods.empty() ? read.result : input.evidence.relyOn(read);
  own.add(claim, volume.taken, write, trash);
  if (volume.isAnothers || (pods.empty() && own.kept.empty())) {
    return {};
  }
  const std::string size = describeSize(sizeOf(write.oldObject));
  const std::string fate =
      own.kept.empty() ? "that cannot be taken back" : "the trash keeps its disk until " + own.until(write);
  if (pods.empty()) {
    return Fault{fmt::format("this claim ({}) goes, and {}", size, fate), "", Severity::undeniable};
  }
  return Fault{
      fmt::format("this claim ({}) is mounted by {} ({}). Kubernetes will delete it as soon as none runs, and {}", size,
                  counted(pods.size(), "Pod"), firstFew(pods), fate)};
}

std::string howItIsLost(const Write& write, bool isByOperator) {
  if (write.kind == kVolumeKind) {
    return write.operation == Operation::remove ? "Kubernetes will remove this volume for good, and it holds "
                                                : "Kubernetes would take this volume from ";
  }
  return write.operation != Operation::remove ? "on this scale-down Kubernetes deletes "
         : write.isVolumeClaim()              ? "the change deletes "
         : isByOperator                       ? "with it an operator deletes "
                                              : "with it Kubernetes deletes ";
}

std::optional<Fault> describeLoss(const RuleInput& input, const Part& instances, const Claims& claims) {
  const std::string fate = claims.kept.empty()
                               ? ""
                               : fmt::format("whose disk{} the trash keeps until {}",
                                             claims.kept.size() == 1 ? "" : "s", claims.until(input.write));
  std::vector<std::string> texts;
  bool isSure = false;
  bool isByOperator = false;
  for (const Part& part : {instances, describeClaims(claims.lost, claims.isSure, "with the data", *input.search),
                           describeClaims(claims.kept, true, fate, *input.search)}) {
    texts.insert(texts.end(), part.text.empty() ? 0 : 1, part.text);
    isSure = isSure || (part.isSure && !part.text.empty());
    isByOperator = isByOperator || part.isByOperator;
  }
  if (texts.empty()) {
    return {};
  }
  return Fault{howItIsLost(input.write, isByOperator) + join(texts, " and "), "",
               isSure ? Severity::full : Severity::undeniable};
}

std::optional<Fault> checkDeleteLosesData(const RuleInput& input) {
  const Write& write = input.write;
  TrashForecast trash(input.trash, input.evidence.lookup(), write.origin, write.time);
  Claims claims;
  std::optional<Fault> fault = write.isVolumeClaim() ? checkOwnClaim(input, trash, claims) : std::nullopt;
  bool isAllKept = claims.lost.empty();
  bool isOnlyNews = fault && fault->severity == Severity::undeniable;
  if (!fault || isOnlyNews) {
    const Part instances = lostInstances(input);
    Claims others = findClaims(input, trash);
    if (auto loss = describeLoss(input, instances, others)) {
      fault = std::move(loss);
      claims = std::move(others);
      isAllKept = claims.lost.empty() && instances.text.empty();
      isOnlyNews = false;
    }
  }
  const bool isMeant = isReleased(write.oldObject);
  if (!fault) {
    return isMeant ? std::optional(Fault{.severity = Severity::undeniable}) : std::nullopt;
  }
  fault->severity = isMeant ? Severity::undeniable : fault->severity;
  fault->atWorst = isMeant ? std::nullopt : std::optional(Severity::full);
  std::vector<std::string> advice;
  if (input.mayDeny && !isMeant && !isOnlyNews) {
    advice.push_back("If that is meant, label this object " + kProtectLabel + "=false first");
  } else {
    if (!isAllKept && !isMeant && input.isLabelEnforced()) {
      advice.push_back("To have that refused, label what matters " + kProtectLabel + "=true");
    }
    if (!claims.kept.empty()) {
      advice.push_back(howToUndo(claims.kept, *input.search));
    }
  }
  fault->fix = join(advice, ". ");
  for (const Taken* const claim : claims.kept) {
    if (claim != &input.search->target() && write.kind != kVolumeKind) {
      fault->doomed.push_back({claim->object.self.uid, volumeOf(claim->content)});
    }
  }
  return fault;
}

}  // namespace

const Rule kDeleteLosesData{.name = "delete-loses-data",
                            .description = "A write takes no volume's data and no custom resources unannounced.",
                            .defaultMode = Mode::warn,
                            .trigger = Trigger::deletion,
                            .check = checkDeleteLosesData,
                            .isNotice = true,
                            .foretells = true,
                            .reservesName = false};

}  // namespace ownerguard
