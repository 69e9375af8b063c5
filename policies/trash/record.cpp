#include "policies/trash/record.h"

#include <algorithm>

#include "base/input_error.h"
#include "base/time.h"
#include "policies/trash/keeping.h"

namespace ownerguard {
namespace {

constexpr int kRecordFormat = 1;

Json identityOf(Value named) {
  return {{"namespace", named["namespace"].text()}, {"name", named["name"].text()}, {"uid", named["uid"].text()}};
}

void copyLabels(Value claim, Json& metadata) {
  for (const char* const key : {"labels", "annotations"}) {
    metadata[key] = claim["metadata"][key].isMap() ? jsonOf(claim["metadata"][key]) : Json::object();
  }
}

// Returns false where there is nothing left to drop.
bool dropSome(Json& claim) {
  Json& metadata = claim["metadata"];
  if (!metadata.contains("annotations") || metadata["annotations"].empty()) {
    return metadata.erase("annotations") + metadata.erase("labels") + metadata.erase("ownerReferences") +
               claim.erase("spec") >
           0;
  }
  Json& annotations = metadata["annotations"];
  std::vector<std::pair<std::size_t, std::string>> sizes;
  for (const auto& [key, value] : annotations.items()) {
    sizes.emplace_back(key == kKeepForAnnotation ? 0 : textOf(value).size(), key);
  }
  std::ranges::sort(sizes, std::greater());
  // One at a time, thousands of them would take minutes.
  sizes.resize((sizes.size() + 15) / 16);
  std::ranges::for_each(sizes, [&](const auto& longest) { annotations.erase(longest.second); });
  return true;
}

}  // namespace

TrashRecord TrashRecord::ofDelete(Value deletedClaim, Value itsNamespace, std::string user, std::int64_t time) {
  Json metadata = identityOf(deletedClaim["metadata"]);
  copyLabels(deletedClaim, metadata);
  metadata["ownerReferences"] = readOwners(deletedClaim);
  Json ns{{"uid", itsNamespace["metadata"]["uid"].text()}};
  if (keepForOf(itsNamespace).isSet()) {
    ns["annotations"][kKeepForAnnotation] = keepForOf(itsNamespace).text();
  }
  return {.claim = documentOf({{"metadata", metadata}, {"spec", jsonOf(deletedClaim["spec"])}}),
          .home = itsNamespace.isSet() ? documentOf({{"metadata", ns}}) : Document(),
          .isDeleteSeen = true,
          .deletedAt = time,
          .deletedBy = std::move(user)};
}

TrashRecord TrashRecord::ofUnseen(Value volume, std::int64_t time) {
  return {.claim = documentOf({{"metadata", identityOf(volume["spec"]["claimRef"])}}), .deletedAt = time};
}

void TrashRecord::borrowLabels(Value namesake) {
  if (!knowsLabels()) {
    Json own = jsonOf(claim.root());
    copyLabels(namesake, own["metadata"]);
    claim = documentOf(own);
  }
}

TrashRecord TrashRecord::parse(std::string_view text) {
  const Document document = Document::parse(text);
  const Value root = document.root();
  const auto require = [](bool holds, const std::string& what) {
    if (!holds) {
      throw InputError(what);
    }
  };
  const auto timeAt = [&](const std::string& key) {
    const auto time = parseTimestamp(root[key].text());
    require(time.has_value(), key + " is no time such as 2027-01-31T12:00:00Z");
    return time.value_or(0);
  };
  require(root["format"].integer() == kRecordFormat, "its format is not 1");
  TrashRecord record{.volumeUid = root["volumeUid"].string(),
                     .reclaimPolicy = root["reclaimPolicy"].string(),
                     .wasBoundByController = root["boundByController"].boolean().value_or(false),
                     .claim = Document::parse(root["claim"].json()),
                     .home = Document::parse(root["namespace"].json()),
                     .isDeleteSeen = root["deleteSeen"].boolean().value_or(false),
                     .deletedAt = timeAt("deletedAt"),
                     .deletedBy = root["deletedBy"].string(),
                     .deletedWith = root["deletedWith"].string(),
                     .expiresAt = root["expiresAt"].isSet() ? std::optional(timeAt("expiresAt")) : std::nullopt,
                     .wantedBy = root["wantedBy"].string(),
                     .replacedBy = root["replacedBy"].string()};
  require(record.reclaimPolicy == "Delete" || record.reclaimPolicy == "Recycle",
          "reclaimPolicy is neither Delete nor Recycle");
  require(!record.claimNamespace().empty() && !record.claimName().empty() && !record.claimUid().empty(),
          "claim.metadata lacks its namespace, name or uid");
  for (const std::string key : {"labels", "annotations"}) {
    const Value map = root["claim"]["metadata"][key];
    require(map.isMap() || !map.isSet(), "claim.metadata." + key + " is no map");
  }
  require(root["claim"]["spec"].isMap() || !root["claim"]["spec"].isSet(), "claim.spec is no map");
  return record;
}

std::string TrashRecord::text(std::size_t room) const {
  Json json{{"format", kRecordFormat},
            {"expiresAt", expiresAt ? Json(formatTimestamp(*expiresAt)) : Json()},
            {"deletedAt", formatTimestamp(deletedAt)},
            {"deleteSeen", isDeleteSeen}};
  for (const auto& [key, value] : {std::pair{"deletedBy", &deletedBy},
                                   {"deletedWith", &deletedWith},
                                   {"wantedBy", &wantedBy},
                                   {"replacedBy", &replacedBy}}) {
    if (!value->empty()) {
      json[key] = *value;
    }
  }
  json.update({{"reclaimPolicy", reclaimPolicy},
               {"boundByController", wasBoundByController},
               {"volumeUid", volumeUid},
               {"namespace", jsonOf(home.root())},
               {"claim", jsonOf(claim.root())}});
  std::string written = textOf(json);
  while (written.size() > room && dropSome(json["claim"])) {
    written = textOf(json);
  }
  return written;
}

}  // namespace ownerguard
