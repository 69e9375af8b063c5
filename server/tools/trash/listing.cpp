#include "server/tools/trash/listing.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/input_error.h"
#include "policies/graph/protection.h"
#include "policies/model/volumes.h"
#include "policies/trash/step.h"
#include "server/report/report.h"

namespace ownerguard {
namespace {

// Unlike the command's other lookups, each of these must show what has happened since the one before.
template <typename Ask>
std::shared_ptr<const StoredObject> askNow(LiveCluster& cluster, Ask ask) {
  ClusterLookup lookup(cluster.shared(), {Clock::now(), cluster.window().deadline});
  Evidence evidence(lookup);
  const ObjectAnswer answer = ask(evidence);
  if (answer.presence == Presence::unknown) {
    const UnknownLookup& unread = evidence.tally().unknown.at(0);
    throw InputError("cannot read " + unread.describe() + ": " + unread.why);
  }
  return answer.object;
}

std::string whyItDoesNotExpire(const TrashVolume& volume) {
  const TrashRecord* const record = volume.record();
  if (volume.standing() == TrashVolume::Standing::stranded) {
    return volume.problem();
  }
  if (record != nullptr && !record->wantedBy.empty()) {
    return "the claim " + inQuotes(record->wantedBy) + " asks for it";
  }
  if (volume.standing() == TrashVolume::Standing::exposed || record == nullptr || !record->expiresAt) {
    return "its time starts when the server sees it";
  }
  return asksForProtection(volume.object()) ? "it has the label " + kProtectLabel : "";
}

Trashed trashedOf(const TrashVolume& volume) {
  Trashed one{.name = volume.name(),
              .ns = volume.claimRef()["namespace"].string(),
              .claim = volume.claimRef()["name"].string(),
              .namedNs = one.ns,
              .namedClaim = one.claim,
              .size = volume.object()["spec"]["capacity"]["storage"].string(),
              .bytes = volume.bytes(),
              .remark = whyItDoesNotExpire(volume),
              .isReserved = volume.claimRef()["uid"].text().empty()};
  const bool isStranded = volume.standing() == TrashVolume::Standing::stranded;
  if (const TrashRecord* const record = isStranded ? volume.lastRecord() : volume.record()) {
    one.ns = record->claimNamespace();
    one.claim = record->claimName();
    one.deletedAt = record->deletedAt;
    one.deletedBy = record->deletedBy;
    one.deletedWith = record->deletedWith;
    one.expiresAt = one.remark.empty() ? record->expiresAt : std::nullopt;
    one.replacedBy = isStranded ? "" : record->replacedBy;
  }
  return one;
}

std::vector<std::string> rowOf(const Trashed& one) {
  const std::string with = one.deletedWith.empty() ? "" : ", with " + one.deletedWith;
  return {one.ns,
          one.claim,
          one.size,
          one.deletedAt ? formatTimestamp(*one.deletedAt) : "",
          one.deletedBy + with,
          one.name,
          one.expiresAt ? formatTimestamp(*one.expiresAt) : "not yet: " + one.remark};
}

}  // namespace

std::shared_ptr<const StoredObject> readNow(LiveCluster& cluster, const GroupKind& kind, const std::string& ns,
                                            const std::string& name) {
  return askNow(cluster, [&](Evidence& evidence) { return evidence.findNamed(kind, ns, name, true); });
}

std::shared_ptr<const StoredObject> readClaimWanting(LiveCluster& cluster, const TrashVolume& volume) {
  return askNow(cluster, [&](Evidence& evidence) { return findClaimWanting(volume, evidence); });
}

VolumeClient volumeClientOf(LiveCluster& cluster) { return {cluster.shared().api, std::chrono::minutes(1)}; }

std::vector<Trashed> listTrash(LiveCluster& cluster, const std::string& ns) {
  std::multimap<std::string, std::pair<Trashed, bool>> byClaimUid;  // With whether it has the label.
  std::string failure = volumeClientOf(cluster).list({}, [&](const TrashVolume& volume) {
    if (volume.standing() != TrashVolume::Standing::outside) {
      if (Trashed one = trashedOf(volume); ns.empty() || one.ns == ns || one.namedNs == ns) {
        byClaimUid.emplace(volume.claimRef()["uid"].string(), std::pair{std::move(one), volume.isLabelled()});
      }
    }
    return true;
  });
  // After the volumes, so that a claim which is made in between does not look deleted.
  const auto noteClaim = [&](std::size_t, const StoredObject& claim, Value content) {
    const auto [first, last] = byClaimUid.equal_range(claim.self.uid);
    for (auto& [uid, entry] : std::ranges::subrange(first, last)) {
      entry.first.isBound = volumeOf(content).empty() || volumeOf(content) == entry.first.name;
    }
    return true;
  };
  const bool isOneNamespace =
      std::ranges::all_of(byClaimUid, [&](const auto& entry) { return entry.second.first.namedNs == ns; });
  if (failure.empty() && !byClaimUid.empty()) {
    failure =
        cluster.list({{.kind = {"", "v1", kClaimKind.kind}, .ns = isOneNamespace ? ns : "", .whole = true}}, noteClaim)
            .front();
  }
  if (!failure.empty()) {
    throw InputError("cannot list the volumes and their claims: " + failure);
  }
  std::vector<Trashed> volumes;
  for (auto& [uid, entry] : byClaimUid) {
    if (auto& [one, isLabelled] = entry; isLabelled || !one.isBound) {
      volumes.push_back(std::move(one));
    }
  }
  std::ranges::sort(volumes, {},
                    [](const Trashed& one) { return std::tie(one.ns, one.claim, one.deletedAt, one.name); });
  return volumes;
}

void printTrash(std::ostream& out, const std::vector<Trashed>& volumes) {
  std::vector<std::vector<std::string>> rows{{"NAMESPACE", "CLAIM", "SIZE", "DELETED", "BY", "VOLUME", "EXPIRES"}};
  for (const Trashed& one : volumes) {
    rows.insert(rows.end(), one.isBound ? 0 : 1, rowOf(one));
  }
  if (rows.size() > 1) {
    printTable(out, rows);
  }
}

void printTrashJson(std::ostream& out, const std::vector<Trashed>& volumes) {
  const auto timeOrNull = [](std::optional<std::int64_t> time) { return time ? Json(formatTimestamp(*time)) : Json(); };
  const auto textOrNull = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  Json items = Json::array();
  for (const Trashed& one : volumes) {
    if (!one.isBound) {
      items.push_back({{"name", one.name},
                       {"namespace", one.ns},
                       {"claim", one.claim},
                       {"size", one.size},
                       {"deletedAt", timeOrNull(one.deletedAt)},
                       {"deletedBy", textOrNull(one.deletedBy)},
                       {"deletedWith", textOrNull(one.deletedWith)},
                       {"expiresAt", timeOrNull(one.expiresAt)},
                       {"reason", textOrNull(one.remark)}});
    }
  }
  out << textOf({{"volumes", items}}, 2) << '\n';
}

}  // namespace ownerguard
