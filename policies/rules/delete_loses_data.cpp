// Says what a write is about to destroy: the data of claims that go with the object, are scaled away or lose their
// volume; a CRD's instances; or a claim that is in use. Every reference may be valid, so Kubernetes says nothing.

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "policies/model/volumes.h"
#include "policies/rules/rule.h"

namespace ownerguard {
namespace {

constexpr std::size_t kMostInstancesCounted = 1000;

struct Part {
  std::string text;  // Empty where there is nothing to tell.
  bool isSure = true;
  bool isByOperator = false;
};

Part lostClaims(const RuleInput& input) {
  DeletionSearch& search = *input.search;
  TakenList claims = search.claims(input.mayDeny ? DeletionSearch::Summary::none : DeletionSearch::Summary::any);
  std::erase_if(claims, [&](const Taken* claim) {
    // Whoever names a claim in a DELETE knows that it goes.
    return (claim == &search.target() && !input.write.isPrune) || input.isExempt(claim->object) ||
           (isScratchClaim(claim->object) && !claim->goesBy(Deletion::Via::binding));
  });
  const std::vector<DeletionSearch::Volume> volumes = search.volumesOf(claims);
  std::vector<std::string> names;
  std::size_t count = 0;
  double bytes = 0;
  bool isSure = false;
  bool isByOperator = false;
  for (std::size_t index = 0; index < claims.size(); ++index) {
    const Taken& claim = *claims[index];
    const auto& [presence, isAnothers, taken] = volumes[index];
    // A volume that cannot be found is not known to be retained.
    if (presence == Presence::present
            ? taken == nullptr
            : presence == Presence::absent && claim.content["status"]["phase"].text() != "Bound") {
      continue;
    }
    if (!search.surelyTakes(claim)) {
      continue;
    }
    ++count;
    isByOperator = isByOperator || claim.goesBy(Deletion::Via::itsOperator);
    bytes += sizeOf(claim.content);
    isSure = isSure || presence != Presence::unknown;
    if (names.size() < 3 && search.mayName(claim.object.ns)) {
      names.push_back(inQuotes(claim.object.self.name));
    }
  }
  return {count == 0 ? ""
                     : fmt::format("{} ({}{}{}), with the data", counted(count, "bound claim"), describeSize(bytes),
                                   names.empty() ? "" : ": ", names.empty() ? "" : firstOf(names, count)),
          isSure, isByOperator};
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

std::optional<Fault> checkMounts(const RuleInput& input) {
  const Write& write = input.write;
  std::vector<std::string> pods;
  const Taken& claim = input.search->target();
  if (write.isVolumeClaim() && !isScratchClaim(claim.object) && !awaitsVolume(write.oldObject)) {
    const ListQuery query{
        {"", "", kPodKind.kind}, write.ns, {}, input.mayDeny ? Freshness::fresh : Freshness::cached, true};
    input.evidence.list({query}, [&](std::size_t, const StoredObject& pod, Value content) {
      if (std::ranges::count(usedBy(content), std::pair{kClaimKind.kind, write.name}) > 0) {
        pods.push_back(inQuotes(pod.self.name));
      }
      return true;
    });
  }
  // Its operator is clearing up after a delete that was judged when it was made.
  const auto isGoing = [&](const Tie& tie) {
    const ObjectAnswer owner = findOwner(tie, write.ns, input.evidence);
    return owner.presence == Presence::absent || (owner.object && owner.object->terminating);
  };
  if (pods.empty() || std::ranges::any_of(input.ties.of(claim.object, write.oldObject, input.evidence), isGoing) ||
      input.search->volumesOf({&claim}).front().isAnothers) {
    return {};
  }
  return Fault{
      fmt::format("this claim ({}) is mounted by {} ({}). Kubernetes will delete it as soon as none runs, and that "
                  "cannot be taken back",
                  describeSize(sizeOf(write.oldObject)), counted(pods.size(), "Pod"), firstFew(pods))};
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

std::optional<Fault> checkDeleteLosesData(const RuleInput& input) {
  std::optional<Fault> fault = checkMounts(input);
  if (!fault) {
    std::vector<std::string> texts;
    bool isSure = false;
    bool isByOperator = false;
    for (const Part& part : {lostInstances(input), lostClaims(input)}) {
      texts.insert(texts.end(), part.text.empty() ? 0 : 1, part.text);
      isSure = isSure || (part.isSure && !part.text.empty());
      isByOperator = isByOperator || part.isByOperator;
    }
    if (!texts.empty()) {
      fault = Fault{howItIsLost(input.write, isByOperator) + join(texts, " and "), "",
                    isSure ? Severity::full : Severity::undeniable};
    }
  }
  if (isReleased(input.write.oldObject)) {
    return Fault{fault ? fault->problem : "", "", Severity::undeniable};
  }
  if (fault) {
    fault->atWorst = Severity::full;
    if (input.mayDeny) {
      fault->fix = "If that is meant, label this object " + kProtectLabel + "=false first";
    } else if (input.isLabelEnforced()) {
      fault->fix = "To have that refused, label what matters " + kProtectLabel + "=true";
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
