#include "policies/trash/step.h"

#include "policies/graph/protection.h"
#include "policies/model/volumes.h"

namespace ownerguard {
namespace {

using Action = TrashStep::Action;
using Standing = TrashVolume::Standing;

// Most claims go within this, and so their record is written only once.
constexpr std::int64_t kUsualTermination = 2;
constexpr std::int64_t kClockSkew = 2;

Value contentOf(const ObjectAnswer& answer) { return answer.object ? answer.object->content.root() : Value(); }

// The best of what is stored and what was heard. Nothing where neither knows of the claim's end.
std::optional<TrashRecord> combine(const TrashVolume& volume, const Heard& heard) {
  const std::string_view uid = volume.claimRef()["uid"].text();
  const TrashRecord* const stored = volume.record();
  std::optional<TrashRecord> record = stored != nullptr ? std::optional(*stored) : std::nullopt;
  // Another replica may have been quicker, and known less. No DELETE comes after its claim has gone.
  if (heard.deletion && heard.deletion->claimUid() == uid &&
      (!record || (!record->isDeleteSeen &&
                   (!record->expiresAt || heard.deletion->deletedAt <= record->deletedAt + kClockSkew)))) {
    TrashRecord better = *heard.deletion;
    better.replacedBy = record ? record->replacedBy : "";
    if (record && !record->deletedWith.empty()) {
      better.deletedBy = record->deletedBy;
      better.deletedWith = record->deletedWith;
    }
    record = std::move(better);
  }
  if (record && heard.cause && heard.cause->claimUid == uid && record->deletedWith.empty() &&
      (!record->isDeleteSeen || isKubernetesCollector(record->deletedBy))) {
    record->deletedBy = heard.cause->user;
    record->deletedWith = heard.cause->object;
  }
  return record;
}

bool differs(const TrashRecord& record, const TrashRecord* stored) {
  return stored == nullptr || record.isDeleteSeen != stored->isDeleteSeen ||
         record.deletedWith != stored->deletedWith || record.expiresAt != stored->expiresAt ||
         record.wantedBy != stored->wantedBy;
}

// The reclaim policy is left alone: an owner who now sets Retain to save the disk must be told apart from us.
TrashStep whileItsClaimLives(const TrashVolume& volume, const StoredObject& claim, const Heard& heard,
                             std::int64_t now) {
  const auto record = claim.terminating ? combine(volume, heard) : std::nullopt;
  if (!record || (now - record->deletedAt < kUsualTermination && volume.record() == nullptr)) {
    return {Action::await};
  }
  return differs(*record, volume.record()) ? TrashStep{Action::note, volume.note(*record)} : TrashStep();
}

// It lists a namespace's claims only when the disk is about to go.
ObjectAnswer wanting(const TrashVolume& volume, const TrashRecord& record, bool isDue, Evidence& evidence) {
  for (const std::string& name : {record.claimName(), record.wantedBy}) {
    const ObjectAnswer claim =
        name.empty() ? ObjectAnswer() : evidence.findNamed(kClaimKind, record.claimNamespace(), name, true);
    if (claim.object && volumeOf(contentOf(claim)) == volume.name()) {
      return claim;
    }
  }
  return isDue ? findClaimWanting(volume, evidence) : ObjectAnswer{Presence::absent};
}

TrashStep onceItsClaimHasGone(const TrashVolume& volume, TrashRecord record, const TrashTerms& terms, std::int64_t now,
                              Evidence& evidence) {
  const bool isInside = volume.standing() == Standing::inside;
  std::string warning;
  if (!record.expiresAt || !isInside) {
    const Deleted deleted{volume.object(), record.isDeleteSeen ? record.claim.root() : Value(), record.home.root()};
    Keeping keeping = keepingOf(deleted, terms, now, evidence);
    // The clock's fraction is cut off, and no volume may go early.
    record.expiresAt = keeping.seconds == 0 ? now : now + keeping.seconds + 1;
    warning = std::move(keeping.warning);
  }
  bool isDue = record.expiresAt <= now;
  const ObjectAnswer wanted = wanting(volume, record, isDue && isInside, evidence);
  record.wantedBy = wanted.object ? wanted.object->self.name : "";
  if (wanted.object) {
    record.expiresAt.reset();
    record.borrowLabels(contentOf(wanted));
    isDue = false;
  }
  if (isDue && asksForProtection(volume.object()) && isInside) {
    return {.action = Action::report, .message = "it has the label " + kProtectLabel};
  }
  if (isDue && !asksForProtection(volume.object())) {
    // Its role lets the server lift Retain only from a volume that Kubernetes has released.
    return isRetained(volume.object()) && !volume.isPastTheGate() ? TrashStep{.action = Action::await, .record = record}
                                                                  : TrashStep{Action::letGo, volume.letGo(), record};
  }
  if (isInside && !differs(record, volume.record())) {
    return {.record = record};
  }
  // Kubernetes would take a Retain volume from a claim that has been bound elsewhere, and leave it for a namesake.
  const bool retains = contentOf(volume.findClaim(evidence))["metadata"]["uid"] != volume.claimRef()["uid"];
  return {isInside ? Action::amend : Action::keep, volume.keep(record, retains), record, warning};
}

TrashStep decide(const TrashVolume& volume, const Heard& heard, const TrashTerms& terms, std::int64_t now,
                 Evidence& evidence) {
  if (volume.standing() == Standing::outside) {
    return {};
  }
  const ObjectAnswer claim = volume.findClaim(evidence);
  const bool hasClaim = volume.belongsTo(contentOf(claim));
  if (volume.standing() == Standing::stranded) {
    return hasClaim ? TrashStep() : TrashStep{.action = Action::report, .message = volume.problem()};
  }
  if (hasClaim) {
    return whileItsClaimLives(volume, *claim.object, heard, now);
  }
  const auto record = combine(volume, heard);
  if (!record && !heard.isUnclaimed) {
    return {Action::await};
  }
  return onceItsClaimHasGone(volume, record ? *record : TrashRecord::ofUnseen(volume.object(), now), terms, now,
                             evidence);
}

}  // namespace

ObjectAnswer findClaimWanting(const TrashVolume& volume, Evidence& evidence) {
  ObjectAnswer found{Presence::absent};
  const ListQuery claims{
      .kind = {"", "v1", kClaimKind.kind}, .ns = volume.claimRef()["namespace"].string(), .whole = true};
  const auto visit = [&](std::size_t, StoredObject claim, Value content) {
    if (volumeOf(content) == volume.name()) {
      claim.content = Document::parse(content.json());
      found = {.presence = Presence::present, .object = std::make_shared<const StoredObject>(std::move(claim))};
    }
    return !found.object;
  };
  return claims.ns.empty() || evidence.list({claims}, visit) || found.object ? found : ObjectAnswer();
}

TrashStep nextStep(const TrashVolume& volume, const Heard& heard, const TrashTerms& terms, std::int64_t now,
                   Evidence& evidence) {
  auto [step, doubt] = evidence.ask([&] { return decide(volume, heard, terms, now, evidence); });
  return doubt ? TrashStep{Action::retry} : std::move(step);
}

}  // namespace ownerguard
