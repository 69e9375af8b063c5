#include "policies/rules/rule.h"

#include <algorithm>

namespace ownerguard {
namespace {

bool changesStatus(const Write& write) {
  return write.mayWriteStatus() && write.object["status"] != write.oldObject["status"];
}

}  // namespace

const std::vector<const Rule*>& builtInRules() {
  static const std::vector<const Rule*> rules{
      &kTwoControllers,
      &kNoController,
      &kOwnerMissing,
      &kOwnerKindUnknown,
      &kOwnerScope,
      &kOwnerDuplicate,
      &kOwnerSelf,
      &kOwnerCycle,
      &kControllerTakeover,
      &kOwnerTerminating,
      &kVolumeUnused,
      &kStatusStale,
      &kStatusUnversioned,
      &kStatusGenerationRewound,
      &kStatusConditionRewound,
      &kStatusConditionDuplicate,
      &kStatusFieldErased,
      &kStatusTimestampOnly,
      &kStatusGenerationUnobserved,
      &kStatusWriteLoop,
      &kStatusEntryErased,
      &kStatusConditionErased,
      &kProtected,
      &kDeleteLosesData,
      &kProtectionEnded,
      &kProtectionIneffective,
      &kKeepForIneffective,
  };
  return rules;
}

const std::vector<GroupKind>& kindsWithKeepFor() {
  static const std::vector<GroupKind> kinds{kClaimKind, kNamespaceKind, kStorageClassKind, kVolumeKind};
  return kinds;
}

const Rule* findRule(std::string_view name) {
  const auto found = std::ranges::find(builtInRules(), name, &Rule::name);
  return found == builtInRules().end() ? nullptr : *found;
}

bool meetsTrigger(const Write& write, Trigger trigger) {
  switch (trigger) {
    case Trigger::severalControllers:
      // A stale write is owed its 409, which clients retry, whatever else is wrong with it.
      return write.canChangeOwners() && std::ranges::count_if(write.owners, &OwnerReference::isController) > 1 &&
             versionOrder(write) != VersionOrder::older;
    case Trigger::staleStatus:
      return versionOrder(write) == VersionOrder::older && (write.subresource == "status" || changesStatus(write));
    case Trigger::unversionedStatus:
      return write.subresource == "status" && versionOrder(write) == VersionOrder::missing;
    case Trigger::ownersChanged:
      return write.canChangeOwners() && write.owners != write.oldOwners;
    case Trigger::statusChanged:
      return changesStatus(write);
    case Trigger::protectLabelDropped:
      return asksForProtection(write.oldObject) && !protectLabelOf(write.object).isSet() && !write.restoredLabel &&
             write.canChangeLabels();
    case Trigger::protectLabelChanged:
      return write.object.isSet() && (protectLabelOf(write.object) != protectLabelOf(write.oldObject) ||
                                      (write.owners != write.oldOwners && protectLabelOf(write.object).isSet()));
    case Trigger::keepForChanged:
      return std::ranges::count(kindsWithKeepFor(), write.kind) > 0 && keepForOf(write.object).isSet() &&
             keepForOf(write.object) != keepForOf(write.oldObject);
    case Trigger::storedOwners:
      return write.survey != nullptr && write.subresource.empty();
    case Trigger::storedStatus:
      return write.survey != nullptr && !write.subresource.empty();
    case Trigger::deletion:
      // A second DELETE changes nothing, and is how a Pod ends.
      return write.oldObject.isSet() && (write.operation == Operation::remove || maySetOffDeletion(write)) &&
             !write.isTerminating();
  }
  return false;
}

}  // namespace ownerguard
